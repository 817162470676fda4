// What the reader is looking at: the state, and the figures that follow from it.
//
// Panels never tell each other anything. One changes the state, and each redraws if what it watches has changed. So
// a state looks the same whether it came from a click or from the address.

/**
 * What a panel can watch. "address" means that the whole state has just been read from there.
 * @typedef {keyof State | "weights" | "matches" | "chosen" | "address"} Topic
 */

class View {
  /**
   * @param {Model} model
   * @param {ProfileHead | DiffHead} head
   * @param {Address} address
   */
  constructor(model, head, address) {
    this.model = model;
    this.head = head;
    this.address = address;
    this.state = address.read();
    this.canHideNative = hasBothKindsOfCode(model);
    /** @type {WithoutNative | null} */
    this.withoutNative = null;
    /**
     * One for a profile; the old and the new for a diff.
     * @type {Weights[]}
     */
    this.sides = [];
    /** @type {Uint8Array | null} */
    this.matches = null;
    this.chosen = NONE;
    /** Gives the function to show until the reader chooses one. */
    this.suggest = () => NONE;
    /** @type {[Topic[], (changed: Set<Topic>) => void][]} */
    this.watchers = [];
    this.lastGesture = "";
    this.#weigh();
  }

  /** The side that gives the boxes their widths. */
  get weights() {
    return this.sides[this.state.oldWidths ? 0 : this.sides.length - 1];
  }

  get others() {
    return this.sides.find((side) => side !== this.weights) ?? null;
  }

  /** Whether a part of the timeline is chosen. */
  get isFiltered() {
    return this.state.range.length + this.state.threads.length > 0;
  }

  /** @param {number} func */
  hasSamples(func) {
    return this.sides[0].functionTotal[func] > 0 || this.sides[this.sides.length - 1].functionTotal[func] > 0;
  }

  /** @param {number} func */
  isHidden(func) {
    return this.weights.hiding?.shown[func] === 0;
  }

  /**
   * @param {Topic[]} topics
   * @param {(changed: Set<Topic>) => void} action also runs at the start
   */
  watch(topics, action) {
    this.watchers.push([topics, action]);
  }

  /**
   * Makes a button switch a part of the state on and off.
   * @param {string} id
   * @param {"hideNative" | "invert" | "unfold" | "expand" | "oldWidths" | "recompiled"} key
   * @param {(on: boolean) => Partial<State>} alongside
   */
  bindSwitch(id, key, alongside = () => ({})) {
    byId(id).addEventListener("click", () => this.change({ [key]: !this.state[key], ...alongside(!this.state[key]) }));
    this.watch([key], () => (byId(id).ariaPressed = String(this.state[key])));
  }

  start() {
    this.#tell(new Set(/** @type {Topic[]} */ ([...Object.keys(this.state), "weights", "chosen", "address"])));
    addEventListener("popstate", () => {
      this.lastGesture = "";
      this.#adopt(this.address.read(), ["address"]);
    });
  }

  /**
   * @param {Partial<State>} changes
   * @param {string} gesture changes in a row that name the same one, such as typing, are one step for Back
   */
  change(changes, gesture = "") {
    if (!this.#adopt({ ...this.state, ...changes }, [])) return;
    this.address.write(this.state, !gesture || gesture !== this.lastGesture);
    this.lastGesture = gesture;
  }

  /**
   * @param {number} func
   * @returns {Partial<State>}
   */
  choosing(func) {
    return func === this.chosen ? { func } : { func, body: NONE };
  }

  /**
   * Returns whether anything changed.
   * @param {State} state
   * @param {Topic[]} topics
   */
  #adopt(state, topics) {
    const keys = /** @type {(keyof State)[]} */ (Object.keys(state));
    const changed = new Set([...topics, ...keys.filter((key) => String(state[key]) !== String(this.state[key]))]);
    this.state = state;
    if (changed.has("range") || changed.has("threads") || changed.has("hideNative")) {
      this.#weigh();
      changed.add("weights");
    }
    this.#tell(changed);
    return changed.size > 0;
  }

  #weigh() {
    const { range, threads, hideNative } = this.state;
    const hiding = hideNative && this.canHideNative ? (this.withoutNative ??= new WithoutNative(this.model)) : null;
    const threadsOfSides = this.head.kind === "diff" ? [[OLD], [NEW]] : [threads];
    this.sides = threadsOfSides.map((threads) => new Weights(this.model, { range, threads }, hiding));
  }

  /** @param {Set<Topic>} changed */
  #tell(changed) {
    if (changed.has("search")) {
      this.matches = findMatches(this.model, this.state.search);
      changed.add("matches");
    }
    if (changed.has("func") || changed.has("weights")) {
      const chosen = this.state.func === NONE ? this.suggest() : this.state.func;
      if (chosen !== this.chosen) changed.add("chosen");
      this.chosen = chosen;
    }
    for (const [topics, action] of this.watchers) if (topics.some((topic) => changed.has(topic))) action(changed);
  }
}
