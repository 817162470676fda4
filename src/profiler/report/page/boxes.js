// Lays out the flame graph. Nodes are merged by function only where a box is wide enough to see, so the work
// follows the screen's size and not the number of functions.

/**
 * @typedef {object} Box
 * @property {number} func NONE for the root, or NARROW
 * @property {Box | null} parent
 * @property {Box[]} children from the left
 * @property {number} depth
 * @property {number} left as a fraction of the graph's width
 * @property {number} width
 * @property {number} weight
 * @property {number} other its weight in the recording it is compared with
 * @property {number} inlined how much of its weight was inlined
 * @property {number[]} functions all that it stands for: more than one if it is NARROW or a folded chain
 */

/**
 * What is merged into a box. In an inverted graph a node is weighed by the one below it in which its samples were
 * taken, which is its origin; otherwise it is its own origin.
 * @typedef {{nodes: number[], origins: number[]}} Members
 */

/** Stands for all the functions below a box that are too narrow to draw. */
const NARROW = -2;

class BoxLayout {
  /**
   * @param {Weights} weights
   * @param {Weights | null} others
   * @param {boolean} inverted
   * @param {Folds | null} folds
   */
  constructor(weights, others, inverted, folds) {
    const shown = weights.hiding?.shown ?? null;
    this.shown = shown;
    this.folds = folds;
    this.model = weights.model;
    this.inverted = inverted;
    this.weights = inverted ? weights.self : weights.total;
    this.others = others && (inverted ? others.self : others.total);
    this.sums = new Float64Array(this.model.functionCount);
    const wholeOf = (/** @type {Weights} */ it) => (shown ? it.covered(shown) : it.whole);
    /** @type {Box} */
    this.root = {
      ...this.#newBox(NONE, null),
      width: 1,
      weight: wholeOf(weights),
      other: others ? wholeOf(others) : 0,
    };
    /** @type {Box[][]} */
    this.rows = [];
    /** The box that fills the width. */
    this.zoomed = this.root;
  }

  /**
   * @param {number[]} zoom the functions from the root to the box that is to fill the width
   * @param {number} leastWidth
   */
  run(zoom, leastWidth) {
    /** @type {[Box, Members | null][]} */
    const queue = [[this.root, null]];
    for (let next = queue.pop(); next; next = queue.pop()) {
      const [box, members] = next;
      (this.rows[box.depth] ??= []).push(box);
      if (box.func === NARROW) continue;
      const below = members ? this.#nextLevel(members) : this.#firstLevel();
      const only = box === this.zoomed ? zoom[box.depth] : undefined;
      queue.push(...this.#merge(box, below, only, leastWidth).reverse());
    }
    return this;
  }

  /**
   * @param {number} func
   * @param {Box | null} parent
   * @returns {Box}
   */
  #newBox(func, parent) {
    const depth = parent ? parent.depth + 1 : 0;
    const functions = func < 0 ? [] : [func];
    return { func, functions, parent, children: [], depth, left: 0, width: 0, weight: 0, other: 0, inlined: 0 };
  }

  /** @param {number} origin */
  #hasSamples(origin) {
    return this.weights[origin] > 0 || (this.others !== null && this.others[origin] > 0);
  }

  /** @param {number} node */
  #isHidden(node) {
    if (this.folds !== null && this.folds.isFolded[node]) return true;
    return this.shown !== null && !this.shown[this.model.func[node]];
  }

  /**
   * The functions from the root to the box of a node.
   * @param {number} node
   * @param {number} origin
   */
  pathToNode(node, origin) {
    const { parent, func } = this.model;
    const [first, end] = this.inverted ? [origin, parent[node]] : [node, NONE];
    const path = [];
    for (let it = first; it !== end; it = parent[it]) if (!this.#isHidden(it)) path.push(func[it]);
    return this.inverted ? path : path.reverse();
  }

  /**
   * The widest box that passes a test. Of equals it is the zoomed one, or else the outermost.
   * @param {(box: Box) => boolean} isWanted
   */
  widest(isWanted) {
    /** @type {Box | undefined} */
    let best = isWanted(this.zoomed) ? this.zoomed : undefined;
    for (const row of this.rows)
      for (const box of row) if (box.func >= 0 && box.width > (best?.width ?? 0) && isWanted(box)) best = box;
    return best;
  }

  /**
   * Adds the outermost nodes of a run that get boxes.
   * @param {Members} members
   * @param {number} first
   * @param {number} end
   */
  #addCallees(members, first, end) {
    for (let node = first; node < end; node = this.#isHidden(node) ? node + 1 : this.model.end[node]) {
      if (this.#isHidden(node) || !this.#hasSamples(node)) continue;
      members.nodes.push(node);
      members.origins.push(node);
    }
  }

  /**
   * Adds the nearest node from `start` upwards that gets a box.
   * @param {Members} members
   * @param {number} start
   * @param {number} origin
   */
  #addCaller(members, start, origin) {
    let node = start;
    while (node !== NONE && this.#isHidden(node)) node = this.model.parent[node];
    if (node === NONE) return;
    members.nodes.push(node);
    members.origins.push(origin);
  }

  #firstLevel() {
    /** @type {Members} */
    const level = { nodes: [], origins: [] };
    const { nodeCount } = this.model;
    if (this.inverted) {
      for (let node = 0; node < nodeCount; node++) if (this.#hasSamples(node)) this.#addCaller(level, node, node);
    } else {
      this.#addCallees(level, 0, nodeCount);
    }
    return level;
  }

  /** @param {Members} members */
  #nextLevel({ nodes, origins }) {
    /** @type {Members} */
    const level = { nodes: [], origins: [] };
    const { parent, end } = this.model;
    for (let i = 0; i < nodes.length; i++) {
      if (this.inverted) this.#addCaller(level, parent[nodes[i]], origins[i]);
      else this.#addCallees(level, nodes[i] + 1, end[nodes[i]]);
    }
    return level;
  }

  /**
   * Gives a box its children.
   * @param {Box} parent
   * @param {Members} members
   * @param {number | undefined} only the function to zoom to, if it is among them
   * @param {number} leastWidth
   */
  #merge(parent, members, only, leastWidth) {
    const { sums, weights, others } = this;
    const { func, inlined } = this.model;
    const { nodes, origins } = members;
    const functions = [];
    for (let i = 0; i < nodes.length; i++) {
      if (!sums[func[nodes[i]]] && weights[origins[i]]) functions.push(func[nodes[i]]);
      sums[func[nodes[i]]] += weights[origins[i]];
    }
    const zooms = only !== undefined && sums[only] > 0;
    const scale = zooms ? 1 / sums[only] : parent.width / parent.weight;
    const wide = zooms ? [only] : functions.filter((it) => sums[it] * scale >= leastWidth);
    // The sums of a runtime's work have nothing below them, so the program comes before them.
    const isSum = (/** @type {number} */ it) => Number(this.model.kind(it, false) === "runtime");
    wide.sort((a, b) => isSum(a) - isSum(b) || sums[b] - sums[a] || a - b);
    if (!zooms && wide.length < functions.length) wide.push(NARROW);

    /** @type {Map<number, [Box, Members]>} */
    const children = new Map(wide.map((it) => [it, [this.#newBox(it, parent), { nodes: [], origins: [] }]]));
    const narrow = children.get(NARROW);
    for (let i = 0; i < nodes.length; i++) {
      const child = zooms || sums[func[nodes[i]]] * scale >= leastWidth ? children.get(func[nodes[i]]) : narrow;
      if (!child) continue;
      const [box, own] = child;
      box.weight += weights[origins[i]];
      box.other += others ? others[origins[i]] : 0;
      if (child === narrow) continue;
      box.inlined += inlined[nodes[i]] * weights[origins[i]];
      own.nodes.push(nodes[i]);
      own.origins.push(origins[i]);
    }
    if (narrow) narrow[0].functions = functions.filter((it) => !children.has(it));
    for (const it of functions) sums[it] = 0;

    let left = parent.left;
    for (const [box, own] of children.values()) {
      box.left = left;
      box.width = box.weight * scale;
      box.functions = this.folds?.chains.get(own.nodes[0]) ?? box.functions;
      left += box.width;
      parent.children.push(box);
    }
    if (zooms) this.zoomed = parent.children[0];
    return [...children.values()];
  }
}

/**
 * The functions from the root to a box.
 * @param {Box} box
 */
function pathTo(box) {
  const path = [];
  for (let it = box; it.parent; it = it.parent) path.push(it.func);
  return path.reverse();
}

/** @param {Box} box */
function isFold(box) {
  return box.func >= 0 && box.functions.length > 1;
}
