// The functions, and the tree of all frames. Nodes are in preorder: those below N are N + 1 up to end[N].

const NONE = -1;

/** The two threads of a diff, which are its recordings. */
const OLD = 0;
const NEW = 1;

/** The classes of theme.css, in the order of `enum jitscope_function_kind`. */
const KIND_CLASSES = ["native", "jit", "unnamed", "unnamed", "kernel", "off-cpu", "unsampled", "runtime"];

/** The colours of time, with their titles. */
const CATEGORIES = [
  { kind: "jit", title: "JIT" },
  { kind: "inlined", title: "Inlined" },
  { kind: "native", title: "Native" },
  { kind: "runtime", title: "Runtime" },
  { kind: "kernel", title: "Kernel" },
  { kind: "off-cpu", title: "Off CPU" },
  { kind: "unnamed", title: "Unnamed" },
  { kind: "unsampled", title: "Not sampled" },
];

/** The colours of wall time, in the order of `enum jitscope_sample_state`. */
const STATES = [
  { kind: "running", title: "Running" },
  { kind: "in-kernel", title: "In the kernel" },
  { kind: "runnable", title: "Runnable" },
  { kind: "waiting", title: "Waiting" },
];

/**
 * Where each of a row of lists starts, and where the last one ends.
 * @param {Int32Array} lengths
 */
function startsOf(lengths) {
  const starts = new Int32Array(lengths.length + 1);
  for (let i = 0; i < lengths.length; i++) starts[i + 1] = starts[i] + lengths[i];
  return starts;
}

/** @param {Iterable<number>} numbers */
function sumOf(numbers) {
  let sum = 0;
  for (const number of numbers) sum += number;
  return sum;
}

/**
 * Divides weights in place. In a diff, a sample's thread stands for its run.
 * @param {Float64Array} weights
 * @param {Int32Array} threads
 * @param {Run[]} runs
 */
function inPeriods(weights, threads, runs) {
  const [first, last] = [runs[0].period, runs[runs.length - 1].period];
  for (let i = 0; i < weights.length; i++) weights[i] /= threads[i] === OLD ? first : last;
  return weights;
}

/**
 * @param {Float64Array} weights
 * @param {Int32Array | Uint8Array} indexes one for each weight
 * @param {number} count
 */
function sumByIndex(weights, indexes, count) {
  const sums = new Float64Array(count);
  for (let i = 0; i < weights.length; i++) if (weights[i]) sums[indexes[i]] += weights[i];
  return sums;
}

/**
 * @param {Int32Array} stackSite
 * @param {Int32Array} siteFrames
 */
function countNodes(stackSite, siteFrames) {
  let count = 0;
  for (let stack = 0; stack < stackSite.length; stack++) count += siteFrames[stackSite[stack]];
  return count;
}

class Model {
  /**
   * @param {ProfileHead | DiffHead} head
   * @param {Columns} columns
   * @param {Float64Array} weights
   */
  constructor(head, columns, weights) {
    const { texts, runs } = head;
    this.texts = texts;
    this.columns = columns;
    /** How many usual samples each one counts for. */
    this.sampleWeight = inPeriods(weights, columns.sampleThread, runs);
    /** These two are read for every sample in turn, which is slow through `columns`. */
    this.sampleTime = columns.sampleTime;
    this.sampleIsStretch = columns.sampleIsStretch;
    /** The ticks that a usual sample lasts. */
    this.sampleTicks = head.kind === "profile" && runs[0].second ? secondsOf(runs[0], 1) / head.tick : 0;
    /** How many ticks the timeline has. */
    this.tickCount = head.kind === "profile" ? Math.floor(runs[0].duration / head.tick) + 2 : 0;
    this.isProgramView = runs.some(({ view }) => view === "program");
    this.threadCount = head.kind === "profile" ? head.threads.length : runs.length;
    this.functionCount = columns.functionName.length;
    /** The root of the stacks that were cut short, which is no real function. */
    this.cutShort = this.functionCount - 1;
    this.firstBody = startsOf(columns.functionBodies);
    this.bodyOwner = new Int32Array(columns.bodySize.length);
    for (let func = 0, body = 0; func < this.functionCount; func++)
      while (body < this.firstBody[func + 1]) this.bodyOwner[body++] = func;
    this.firstFrame = startsOf(columns.siteFrames);

    this.nodeCount = countNodes(columns.stackSite, columns.siteFrames);
    this.parent = new Int32Array(this.nodeCount);
    this.end = new Int32Array(this.nodeCount);
    this.site = new Int32Array(this.nodeCount);
    this.frame = new Int32Array(this.nodeCount);
    this.func = new Int32Array(this.nodeCount);
    this.inlined = new Uint8Array(this.nodeCount);
    /** Set where no caller is the same function. Only these count towards totals. */
    this.outermost = new Uint8Array(this.nodeCount);
    this.#expandStacks();
    this.#findSubtrees();
  }

  /** A stack's site becomes one node for its function, and one for each call inlined there. */
  #expandStacks() {
    const { stackDepth, stackSite, frameFunction } = this.columns;
    const { firstFrame, parent, site, frame, func, inlined } = this;
    const lastAtDepth = [NONE];
    for (let stack = 0, node = 0; stack < stackSite.length; stack++) {
      const first = firstFrame[stackSite[stack]];
      const count = firstFrame[stackSite[stack] + 1] - first;
      for (let level = 0; level < count; level++, node++) {
        parent[node] = level ? node - 1 : lastAtDepth[stackDepth[stack]];
        site[node] = stackSite[stack];
        frame[node] = first + level;
        func[node] = frameFunction[first + level];
        inlined[node] = level ? 1 : 0;
      }
      lastAtDepth[stackDepth[stack] + 1] = node - 1;
    }
  }

  #findSubtrees() {
    const { parent, end, func } = this;
    for (let node = this.nodeCount - 1; node >= 0; node--) {
      end[node] ||= node + 1;
      if (parent[node] !== NONE) end[parent[node]] ||= end[node];
    }
    const coveredUntil = new Int32Array(this.functionCount);
    for (let node = 0; node < this.nodeCount; node++) {
      if (node < coveredUntil[func[node]]) continue;
      this.outermost[node] = 1;
      coveredUntil[func[node]] = end[node];
    }
  }

  /**
   * The part of a stretch that lies in a range of ticks. Most samples were seen at one instant, but a wait is a
   * stretch that ends at its time. What is before the start goes with the start, as in selection.c.
   * @param {number} sample
   * @param {number} from
   * @param {number} to exclusive
   */
  stretchWithin(sample, from, to) {
    const end = this.sampleTime[sample];
    const weight = this.sampleWeight[sample];
    const before = from ? Math.max(0, weight - (end - from) / this.sampleTicks) : 0;
    const after = Math.max(0, (end - to) / this.sampleTicks);
    return Math.max(0, weight - before - after);
  }

  /** @param {number} func */
  name(func) {
    return this.texts[this.columns.functionName[func]];
  }

  /**
   * The file and line of a function, with its column if a namesake shares the line; or else its module.
   * @param {number} func
   */
  place(func) {
    const { functionFile, functionLine, functionColumn, functionModule } = this.columns;
    const file = this.texts[functionFile[func]];
    if (!file) return this.texts[functionModule[func]];
    return [file, functionLine[func], functionColumn[func]].filter(Boolean).join(":");
  }

  /**
   * @param {number} func
   * @param {boolean} inlined
   */
  kind(func, inlined) {
    return inlined ? "inlined" : KIND_CLASSES[this.columns.functionKind[func]];
  }

  /** @param {number} func */
  isGenerated(func) {
    const kind = this.kind(func, false);
    return func !== this.cutShort && (kind === "jit" || kind === "unnamed");
  }

  /** Each node's index in CATEGORIES. */
  categories() {
    const index = (/** @type {string} */ wanted) => CATEGORIES.findIndex(({ kind }) => kind === wanted);
    const ofKind = KIND_CLASSES.map(index);
    const ofInlined = index("inlined");
    const { functionKind } = this.columns;
    const { inlined, func } = this;
    const categories = new Uint8Array(this.nodeCount);
    for (let node = 0; node < categories.length; node++)
      categories[node] = inlined[node] ? ofInlined : ofKind[functionKind[func[node]]];
    return categories;
  }

  /**
   * A body is one compilation of a function, or its code in a binary.
   * @param {number} func
   */
  bodies(func) {
    return Array.from({ length: this.columns.functionBodies[func] }, (_, i) => this.firstBody[func] + i);
  }

  /**
   * How often a JIT compiled the function.
   * @param {number} func
   */
  compilations(func) {
    return this.bodies(func).filter((body) => this.columns.bodyLoaded[body] !== NONE).length;
  }

  /** @param {number} func */
  codeSize(func) {
    let size = 0;
    for (let body = this.firstBody[func]; body < this.firstBody[func + 1]; body++)
      size += this.columns.bodySize[body];
    return size;
  }

  /** @param {number} func */
  nodesOf(func) {
    const nodes = [];
    for (let node = this.func.indexOf(func); node >= 0; node = this.func.indexOf(func, node + 1)) nodes.push(node);
    return nodes;
  }
}
