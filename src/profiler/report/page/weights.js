// The samples that pass a filter, added up for each node and each function.

/** @typedef {Pick<State, "range" | "threads">} Filter */
/** @typedef {{self: number, total: number}} Sum */

/**
 * @param {Model} model
 * @param {number} from
 * @param {number} to
 */
function clipToRange(model, from, to) {
  const { sampleWeight, sampleTime, sampleIsStretch } = model;
  const clipped = new Float64Array(sampleWeight.length);
  for (let i = 0; i < clipped.length; i++) {
    if (sampleIsStretch[i]) clipped[i] = model.stretchWithin(i, from, to);
    else if (sampleTime[i] >= from && sampleTime[i] < to) clipped[i] = sampleWeight[i];
  }
  return clipped;
}

/**
 * @param {Model} model
 * @param {Float64Array} weights of each sample
 * @param {number[]} threads
 */
function keepThreads(model, weights, threads) {
  const { sampleThread } = model.columns;
  const isKept = new Uint8Array(model.threadCount);
  for (const thread of threads) isKept[thread] = 1;
  const kept = new Float64Array(weights.length);
  for (let i = 0; i < kept.length; i++) kept[i] = weights[i] * isKept[sampleThread[i]];
  return kept;
}

class Weights {
  /**
   * @param {Model} model
   * @param {Filter} filter
   * @param {WithoutNative | null} hiding
   */
  constructor(model, filter, hiding) {
    this.model = model;
    this.hiding = hiding;
    const { sampleThread, sampleNode } = model.columns;
    const inRange = filter.range.length ? clipToRange(model, filter.range[0], filter.range[1]) : model.sampleWeight;
    /** Each thread's weight in the range, whether it is chosen or not. */
    this.threads = sumByIndex(inRange, sampleThread, model.threadCount);
    /** The part of each sample that passes the filter. */
    this.samples = filter.threads.length ? keepThreads(model, inRange, filter.threads) : inRange;
    /** The samples whose stacks end in each node. */
    this.ending = sumByIndex(this.samples, sampleNode, model.nodeCount);
    this.whole = sumOf(this.threads.filter((_, thread) => !filter.threads.length || filter.threads.includes(thread)));
    /** As `ending`, but with the time of hidden frames in their callers. */
    this.self = hiding ? this.#inherit(hiding) : this.ending;
    this.total = this.ending.slice();
    this.functionSelf = new Float64Array(model.functionCount);
    this.functionTotal = new Float64Array(model.functionCount);
    this.functionInlined = new Float64Array(model.functionCount);
    this.#addNodes();
    this.spending = new Spending(this);
  }

  /** @param {WithoutNative} hiding */
  #inherit({ heir }) {
    const self = new Float64Array(heir.length);
    for (let node = 0; node < heir.length; node++) if (heir[node] !== NONE) self[heir[node]] += this.ending[node];
    return self;
  }

  #addNodes() {
    const { self, total, functionSelf, functionTotal, functionInlined } = this;
    const { nodeCount, parent, func, outermost, inlined } = this.model;
    const shown = this.hiding?.shown;
    for (let node = nodeCount - 1; node >= 0; node--) {
      const weight = total[node];
      if (!weight) continue;
      if (parent[node] !== NONE) total[parent[node]] += weight;
      if (shown && !shown[func[node]]) continue;
      functionSelf[func[node]] += self[node];
      if (!outermost[node]) continue;
      functionTotal[func[node]] += weight;
      if (inlined[node]) functionInlined[func[node]] += weight;
    }
  }

  /**
   * The nearest caller that is not hidden, or NONE.
   * @param {number} node
   */
  callerOf(node) {
    const parent = this.model.parent[node];
    return this.hiding && parent !== NONE ? this.hiding.heir[parent] : parent;
  }

  /**
   * Those of a function's nodes that have samples.
   * @param {number} func
   */
  nodesOf(func) {
    return this.model.nodesOf(func).filter((node) => this.total[node]);
  }

  /**
   * The colour of a function as a whole.
   * @param {number} func
   */
  kind(func) {
    const inlined = this.functionInlined[func];
    return this.model.kind(func, inlined > 0 && inlined === this.functionTotal[func]);
  }

  /**
   * The samples that have a marked function on their stack.
   * @param {Uint8Array} marked
   */
  covered(marked) {
    const { nodeCount, func, end } = this.model;
    let sum = 0;
    for (let node = 0; node < nodeCount; node = marked[func[node]] ? end[node] : node + 1) {
      if (marked[func[node]]) sum += this.total[node];
    }
    return sum;
  }

  /**
   * Adds up nodes by a key. A sample counts once towards a total, however often the key is on its stack.
   * @template Key
   * @param {number[]} nodes in rising order
   * @param {(node: number) => Key} keyOf
   */
  sumBy(nodes, keyOf) {
    /** @type {Map<Key, Sum & {countedUntil: number}>} */
    const sums = new Map();
    for (const node of nodes) {
      if (!this.total[node]) continue;
      const key = keyOf(node);
      const sum = sums.get(key) ?? { self: 0, total: 0, countedUntil: 0 };
      sums.set(key, sum);
      sum.self += this.self[node];
      if (node < sum.countedUntil) continue;
      sum.total += this.total[node];
      sum.countedUntil = this.model.end[node];
    }
    return sums;
  }
}

/**
 * @template Key
 * @param {Map<Key, Sum>} sums
 */
function hottestKey(sums) {
  return [...sums].sort(([, a], [, b]) => b.self - a.self || b.total - a.total).at(0)?.[0];
}

/**
 * @template Key
 * @param {Map<Key, number>} sums
 * @param {Key} key
 * @param {number} weight
 */
function addTo(sums, key, weight) {
  sums.set(key, (sums.get(key) ?? 0) + weight);
}

/**
 * @template Key
 * @param {Map<Key, number>} sums
 */
function heaviestFirst(sums) {
  return [...sums].sort(([, a], [, b]) => b - a);
}
