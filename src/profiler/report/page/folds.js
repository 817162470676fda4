// Folds the long chains of a runtime's frames that start every stack, so that the graph opens on the program.
//
// A chain is one box. Whatever branches off it hangs below that box. Chains are found in all the samples, so that the
// graph keeps its shape, and a zoom its meaning, under any filter.

/** A chain goes on to a callee that has this much of its caller's time, and little of that for itself. */
const LEAST_PASSED_ON = 0.85;
const MOST_KEPT = 0.05;
/** Further down, a runtime's frames are its work and no longer its start. */
const MOST_FOLDED_ROWS = 3;
const LEAST_FOLDED_SHARE = 0.05;
/** A launcher hands over to the rest of its program through the runtime's loader, so such chains are folded too. */
const MOST_LAUNCHER_ROWS = 6;
const LEAST_LOADER_FRAMES = 3;

/** @typedef {Sum & {func: number, nodes: number[]}} Group the nodes that make one box */

class Folds {
  /**
   * @param {Weights} weights of all samples
   * @param {number[]} foldable functions
   */
  constructor(weights, foldable) {
    this.weights = weights;
    this.foldable = new Set(foldable);
    /** Marks the nodes that have gone into the box of a caller. */
    this.isFolded = new Uint8Array(weights.model.nodeCount);
    /**
     * The functions of each chain, by the nodes that start it.
     * @type {Map<number, number[]>}
     */
    this.chains = new Map();
    if (foldable.length) this.#foldRow(this.#merge(this.#outermostIn(0, weights.model.nodeCount)), 1);
  }

  /**
   * The outermost nodes of a run that are not hidden.
   * @param {number} first
   * @param {number} last exclusive
   */
  #outermostIn(first, last) {
    const { func, end } = this.weights.model;
    const shown = this.weights.hiding?.shown;
    const nodes = [];
    for (let node = first; node < last; node = shown?.[func[node]] === 0 ? node + 1 : end[node])
      if (shown?.[func[node]] !== 0) nodes.push(node);
    return nodes;
  }

  /**
   * Merges nodes by function, and gives the heaviest first.
   * @param {number[]} nodes
   */
  #merge(nodes) {
    const { model, total, self } = this.weights;
    /** @type {Map<number, Group>} */
    const groups = new Map();
    for (const node of nodes) {
      const func = model.func[node];
      const group = groups.get(func) ?? { func, nodes: [], self: 0, total: 0 };
      groups.set(func, group);
      group.nodes.push(node);
      group.self += self[node];
      group.total += total[node];
    }
    return [...groups.values()].sort((a, b) => b.total - a.total);
  }

  /**
   * A group's callees, and the one that it passes nearly all of its time on to, if there is one.
   * @param {Group} group
   */
  #below({ nodes, total }) {
    const callees = this.#merge(nodes.flatMap((node) => this.#outermostIn(node + 1, this.weights.model.end[node])));
    return { callees, main: callees[0]?.total >= total * LEAST_PASSED_ON ? callees[0] : undefined };
  }

  /**
   * Follows a chain from its start. Gives what branches off it, and the main callee of its end.
   * @param {Group} first
   */
  #follow(first) {
    const chain = [first];
    const branches = [];
    for (;;) {
      const { callees, main } = this.#below(chain[chain.length - 1]);
      const goesOn = main && this.foldable.has(main.func) && main.self <= main.total * MOST_KEPT;
      branches.push(callees.slice(goesOn ? 1 : 0));
      if (!goesOn) return { chain, branches: branches.flat(), main };
      chain.push(main);
    }
  }

  /** @param {Group[]} chain */
  #fold(chain) {
    if (chain.length === 1) return;
    const functions = chain.map(({ func }) => func);
    for (const node of chain[0].nodes) this.chains.set(node, functions);
    for (const { nodes } of chain.slice(1)) for (const node of nodes) this.isFolded[node] = 1;
  }

  /**
   * @param {Group[]} groups
   * @param {number} row
   */
  #foldRow(groups, row) {
    for (const group of groups.filter(({ total }) => total >= this.weights.whole * LEAST_FOLDED_SHARE)) {
      if (!this.foldable.has(group.func)) {
        this.#foldLoaders(group, row);
      } else if (row <= MOST_FOLDED_ROWS) {
        const { chain, branches } = this.#follow(group);
        this.#fold(chain);
        this.#foldRow(this.#merge(branches.flatMap(({ nodes }) => nodes)), row + 1);
      }
    }
  }

  /**
   * @param {Group} launcher a function of the program
   * @param {number} row
   * @returns {void}
   */
  #foldLoaders(launcher, row) {
    const callee = row <= MOST_LAUNCHER_ROWS && this.#below(launcher).main;
    if (!callee) return;
    if (!this.foldable.has(callee.func)) return this.#foldLoaders(callee, row + 1);
    const { chain, main } = this.#follow(callee);
    if (!main || this.foldable.has(main.func) || !this.weights.model.isGenerated(main.func)) return;
    if (chain.length >= LEAST_LOADER_FRAMES) this.#fold(chain);
    this.#foldLoaders(main, row + 2);
  }
}
