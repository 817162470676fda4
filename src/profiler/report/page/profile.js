// The page for one recording: joins the timeline, the flame graph, the table and the details.

class ProfilePage {
  /**
   * @param {Model} model
   * @param {ProfileHead} head
   */
  constructor(model, head) {
    this.model = model;
    this.head = head;
    /** @type {Uint8Array | null} */
    this.matches = null;
    this.onlyRecompiled = false;
    this.weights = new Weights(model, { from: 0, to: Infinity, threads: new Set() });
    this.#showHeader();
    const choose = (/** @type {number} */ func) => this.#choose(func);
    this.timeline = new Timeline(model, head, (filter) => this.#filter(filter));
    this.#showLegend();
    this.flame = new Flame(this.weights, null, {
      paint: (box) => this.#paint(box),
      describe: (box) => this.#describe(box),
      onChoose: choose,
    });
    this.list = new FunctionList(model, this.#columns(), (func) => this.#isListed(func), choose);
    this.details = new Details(head, this.weights, choose);
    this.#offerRecompiled();
    onSearch(model, (matches) => {
      this.matches = matches;
      showMatches(this.weights, matches);
      this.flame.setMatches(matches);
      this.list.refresh();
    });
    const [first] = this.list.functions;
    if (first === undefined) return;
    this.#choose(model.kind(first, false) === "off-cpu" ? (head.longestWaiter ?? first) : first);
  }

  #showHeader() {
    const [run] = this.head.runs;
    const rate = run.frequency ? ` at ${formatCount(run.frequency)} Hz` : "";
    const facts = timeFacts(run);
    facts.push([formatCount(Math.round(this.weights.whole)), `samples of ${run.sampler}${rate}`]);
    if (run.time) facts.unshift([formatTime(run.cpu_time ?? 0), "of CPU time"]);
    if (run.time === "wall") facts.unshift([formatTime(secondsOf(run, this.weights.whole)), "of wall time"]);
    const { bodyLoaded, bodySize } = this.model.columns;
    const sizes = bodySize.filter((_, body) => bodyLoaded[body] !== NONE);
    if (sizes.length) {
      facts.push([formatCount(sizes.length), sizes.length === 1 ? "compilation" : "compilations"]);
      facts.push([formatBytes(sumOf(sizes)), "of JIT code"]);
    }
    showHeader(run.command, facts, [...filterNotes(this.head), ...run.notes]);
  }

  #showLegend() {
    const { self, whole, states } = this.weights;
    const sums = CATEGORIES.map(() => 0);
    this.timeline.categories.forEach((category, node) => (sums[category] += self[node]));
    /** @type {[string, string][]} */
    const entries = CATEGORIES.map(({ kind, title }, i) => [kind, `${title} ${formatShare(sums[i], whole)}`]);
    showLegend(entries.filter(([kind], i) => sums[i] || USUAL_KINDS.includes(kind)));
    if (this.timeline.showsStates)
      showLegend(
        STATES.map(({ kind, title }, i) => [kind, `${title} ${formatShare(states[i], whole)}`]),
        "states",
      );
  }

  /**
   * Functions of one kind differ a little in shade, so that neighbours can be told apart.
   * @param {Box} box
   * @returns {[string, number]}
   */
  #paint(box) {
    const shades = [1, 0.88, 0.94, 0.82];
    return [this.model.kind(box.func, box.inlined > box.weight / 2), shades[box.func % shades.length]];
  }

  /** @param {Box} box */
  #describe(box) {
    const [run] = this.head.runs;
    const time = run.second ? `${formatTime(secondsOf(run, box.weight))}, ` : "";
    const lines = [`${formatShare(box.weight, this.weights.whole)}, ${time}${formatAmount(box.weight, "sample")}`];
    if (box.inlined)
      lines.push(box.inlined < box.weight ? `${formatShare(box.inlined, box.weight)} inlined` : "inlined");
    return lines;
  }

  /** @returns {ListColumn[]} */
  #columns() {
    const { model, head } = this;
    /** @type {(title: string, key: (func: number) => number) => ListColumn} */
    const share = (title, key) => {
      const cell = (/** @type {number} */ func) =>
        heatCell(formatShare(key(func), this.weights.whole), key(func) / this.weights.whole, "div");
      return { title, width: "64px", numeric: true, key, cell };
    };
    const columns = [
      share("Self", (func) => this.weights.functionSelf[func]),
      share("Total", (func) => this.weights.functionTotal[func]),
      ...nameColumns(model, (func) => this.weights.kind(func)),
      numberColumn(
        "Compiled",
        92,
        (func) => model.compilations(func),
        (count) => `${formatCount(count)}×`,
      ),
      numberColumn("Code", 72, (func) => model.codeSize(func), formatBytes),
    ];
    if (Object.values(head.counts).some(({ entries }) => entries)) {
      columns.push(numberColumn("Entries", 104, (func) => head.counts[func]?.entries ?? 0, formatCount));
    }
    return columns;
  }

  /** @param {number} func */
  #isListed(func) {
    if (this.matches && !this.matches[func]) return false;
    if (this.onlyRecompiled) return this.model.columns.functionRepeats[func] >= this.head.recompiledOften;
    return this.weights.functionTotal[func] > 0;
  }

  #offerRecompiled() {
    const { recompiledOften } = this.head;
    const count = this.model.columns.functionRepeats.filter((repeats) => repeats >= recompiledOften).length;
    const control = Object.assign(byId("recompiled"), {
      hidden: count === 0,
      textContent: `Recompiled often: ${formatCount(count)}`,
      title: `Functions that one process compiled ${recompiledOften} times or more at one tier`,
    });
    onToggle(control, (on) => {
      this.onlyRecompiled = on;
      const { columns } = this.list;
      this.list.sortBy(columns.find(({ title }) => on && title === "Compiled") ?? columns[0], true);
    });
  }

  /** @param {Filter} filter */
  #filter(filter) {
    this.weights = new Weights(this.model, filter);
    this.#showLegend();
    showMatches(this.weights, this.matches);
    this.flame.setWeights(this.weights, null);
    this.list.refresh();
    this.details.setWeights(this.weights);
  }

  /** @param {number} func */
  #choose(func) {
    for (const panel of [this.timeline, this.flame, this.list, this.details]) panel.setChosen(func);
  }
}
