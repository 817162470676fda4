// The samples that pass a filter, added up for each node and each function.

/**
 * @typedef {object} Filter
 * @property {number} from in ticks
 * @property {number} to exclusive
 * @property {Set<number>} threads all of them if empty
 */

class Weights {
  /**
   * @param {Model} model
   * @param {Filter} filter
   */
  constructor(model, filter) {
    this.model = model;
    this.whole = 0;
    this.self = new Float64Array(model.nodeCount);
    /** The parts of the whole, in the order of STATES. A diff does not know them. */
    this.states = new Float64Array(STATES.length);
    const { sampleThread, sampleNode, sampleState } = model.columns;
    const { from, to, threads } = filter;
    for (let i = 0; i < sampleNode.length; i++) {
      if (threads.size && !threads.has(sampleThread[i])) continue;
      const weight = model.weightWithin(i, from, to);
      this.self[sampleNode[i]] += weight;
      this.states[sampleState[i] ?? 0] += weight;
      this.whole += weight;
    }

    this.total = this.self.slice();
    this.functionSelf = new Float64Array(model.functionCount);
    this.functionTotal = new Float64Array(model.functionCount);
    this.functionInlined = new Float64Array(model.functionCount);
    for (let node = model.nodeCount - 1; node >= 0; node--) {
      const total = this.total[node];
      if (!total) continue;
      const func = model.func[node];
      if (model.parent[node] !== NONE) this.total[model.parent[node]] += total;
      this.functionSelf[func] += this.self[node];
      if (model.outermost[node]) this.functionTotal[func] += total;
      if (model.outermost[node] && model.inlined[node]) this.functionInlined[func] += total;
    }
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
    /** @type {Map<Key, {self: number, total: number, countedUntil: number}>} */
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
