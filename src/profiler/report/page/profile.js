// The page for one recording: says what its flame graph, table and details show.

class ProfilePage {
  /**
   * @param {View} view
   * @param {ProfileHead} head
   */
  constructor(view, head) {
    this.view = view;
    this.model = view.model;
    this.head = head;
    /** @type {Record<number, Listing> | null} */
    this.listings = null;
    view.suggest = () => this.#suggest();
    this.#showHeader();
    this.timeline = new Timeline(view, head);
    view.watch(["weights"], () => this.#showLegends());
    const recompiled = this.#offerRecompiled();
    this.flame = new Flame(view, { paint: (box) => this.#paint(box), describe: (box) => this.#describe(box) });
    this.list = new FunctionList(view, this.flame, this.#columns(), () => (view.state.recompiled ? recompiled : null));
    this.details = new Details(view, {
      tabs: this.#tabs(),
      facts: (func) => this.#facts(func),
      usualTab: (func) => this.#usualTab(func),
    });
  }

  /** The function with most self time. A row without code, such as a wait, has little to show, and gives way. */
  #suggest() {
    const { model, view } = this;
    const { functionSelf: self } = view.weights;
    let [hottest, hottestCode] = [NONE, NONE];
    for (let func = 0; func < model.cutShort; func++) {
      if (!self[func] || (hottestCode !== NONE && self[func] <= self[hottestCode])) continue;
      if (hottest === NONE || self[func] > self[hottest]) hottest = func;
      if (!whyNoCode(model, func)) hottestCode = func;
    }
    const waiter = this.head.longestWaiter ?? NONE;
    if (hottest !== NONE && model.kind(hottest, false) === "off-cpu" && view.hasSamples(waiter)) return waiter;
    return hottestCode === NONE ? hottest : hottestCode;
  }

  #showHeader() {
    const [run] = this.head.runs;
    const { isFiltered, weights } = this.view;
    const whole = isFiltered ? sumOf(this.model.sampleWeight) : weights.whole;
    const rate = run.frequency ? ` at ${formatCount(run.frequency)} Hz` : "";
    const facts = timeFacts(run);
    facts.push([formatCount(Math.round(whole)), `samples of ${run.sampler}${rate}`]);
    if (run.time) facts.unshift([formatTime(run.cpu_time ?? 0), "of CPU time"]);
    if (run.time === "wall") facts.unshift([formatTime(secondsOf(run, whole)), "of wall time"]);
    const { bodyLoaded, bodySize } = this.model.columns;
    const sizes = bodySize.filter((_, body) => bodyLoaded[body] !== NONE);
    if (sizes.length) {
      facts.push([formatCount(sizes.length), sizes.length === 1 ? "compilation" : "compilations"]);
      facts.push([formatBytes(sumOf(sizes)), "of JIT code"]);
    }
    showHeader(this.head, run.command, facts, run.notes);
  }

  #showLegends() {
    const { ending, samples, whole } = this.view.weights;
    const { categories, showsStates } = this.timeline.lanes;
    const sums = sumByIndex(ending, categories, CATEGORIES.length);
    /** @type {[string, string][]} */
    const entries = CATEGORIES.map(({ kind, title }, i) => [
      kind,
      // There the colour is also that of interpreted code, and of the runtime's work for it.
      `${this.model.isProgramView && kind === "jit" ? "Program" : title} ${formatShare(sums[i], whole)}`,
    ]);
    showLegend(entries.filter((_, i) => sums[i]));
    if (!showsStates) return;
    const states = sumByIndex(samples, this.model.columns.sampleState, STATES.length);
    showLegend(
      STATES.map(({ kind, title }, i) => [kind, `${title} ${formatShare(states[i], whole)}`]),
      "states",
    );
  }

  /**
   * Functions of one kind differ a little in shade, so that neighbours can be told apart.
   * @param {Box} box
   * @returns {Paint}
   */
  #paint(box) {
    const shades = [1, 0.88, 0.94, 0.82];
    return [this.model.kind(box.func, box.inlined > box.weight / 2), shades[box.func % shades.length]];
  }

  /** @param {Box} box */
  #describe(box) {
    const [run] = this.head.runs;
    const time = run.second ? `${formatTime(secondsOf(run, box.weight))}, ` : "";
    const lines = [`${formatShare(box.weight, this.view.weights.whole)}, ${time}${formatAmount(box.weight, "sample")}`];
    if (box.inlined)
      lines.push(box.inlined < box.weight ? `${formatShare(box.inlined, box.weight)} inlined` : "inlined");
    return lines;
  }

  /** @returns {ListColumn[]} */
  #columns() {
    const { model, head, view } = this;
    /** @type {(id: string, title: string, rank: number, key: (func: number) => number) => ListColumn} */
    const share = (id, title, rank, key) => {
      const cell = (/** @type {number} */ func) => shareCell(key(func), view.weights.whole, "div");
      return { id, title, width: 60, rank, key, cell };
    };
    const columns = [
      share("self", "Self", 0, (func) => view.weights.functionSelf[func]),
      share("total", "Total", 1, (func) => view.weights.functionTotal[func]),
      nameColumn(view),
      causeColumn(view, 2),
      placeColumn(model, 3),
      numberColumn(
        { id: "compiled", title: "Compiled", width: 90, rank: 5 },
        (func) => model.compilations(func),
        (count) => `${formatCount(count)}×`,
      ),
      numberColumn({ id: "code", title: "Code", width: 70, rank: 6 }, (func) => model.codeSize(func), formatBytes),
    ];
    if (Object.values(head.counts).some(({ entries }) => entries)) {
      const entriesOf = (/** @type {number} */ func) => head.counts[func]?.entries ?? 0;
      columns.push(numberColumn({ id: "entries", title: "Entries", width: 104, rank: 4 }, entriesOf, formatCount));
    }
    return columns;
  }

  /** Marks the functions that were recompiled often; null if none was. */
  #offerRecompiled() {
    const { recompiledOften } = this.head;
    const marks = new Uint8Array(this.model.columns.functionRepeats.map((repeats) => +(repeats >= recompiledOften)));
    const count = sumOf(marks);
    Object.assign(byId("recompiled"), {
      hidden: count === 0,
      textContent: `Recompiled often: ${formatCount(count)}`,
      title: `Functions that were compiled ${recompiledOften} times or more at one tier, in one process or isolate`,
    });
    this.view.bindSwitch("recompiled", "recompiled", (on) => ({ sort: on ? "compiled" : "", reverse: false }));
    return count ? marks : null;
  }

  /** @returns {Tab[]} */
  #tabs() {
    const { view, head } = this;
    const getListings = () => this.#getListings();
    const hasCounts = Object.keys(head.counts).length > 0;
    return [
      { id: "source", title: "Source", content: (func) => sourceTab(view, head, func) },
      { id: "assembly", title: "Assembly", content: (func) => assemblyTab(view, head, func, getListings) },
      { id: "calls", title: "Callers and callees", content: (func) => relativesTab(this.flame, func) },
      { id: "compilations", title: "Compilations", content: (func) => compilationsTab(view, head, func) },
      spendingTab(view, (func) => this.#spendingTable(func)),
      { id: "counts", title: "Counts", isOffered: () => hasCounts, content: (func) => countsTab(head.counts[func]) },
    ];
  }

  /** They can be the larger half of the data, so they are unpacked when they are first asked for. */
  #getListings() {
    const panel = byId("details");
    if (this.listings || panel.ariaBusy === "true") return this.listings;
    panel.ariaBusy = "true";
    loadListings().then((listings) => {
      this.listings = listings;
      this.details.draw();
      panel.ariaBusy = "false";
    }, showFailure);
    return null;
  }

  /** @param {number} func */
  #spendingTable(func) {
    const { spending, functionSelf } = this.view.weights;
    const rows = heaviestFirst(spending.breakdown(func)).map(([name, weight]) =>
      tableRow(shareCell(weight, functionSelf[func]), numberCell(formatCount(weight)), name),
    );
    return table([">Share", ">Samples", "Self time spent on"], rows);
  }

  /** @param {number} func */
  #usualTab(func) {
    const { model, head } = this;
    if (model.kind(func, false) === "runtime" && this.view.weights.spending.of(func).size) return "spent";
    if (whyNoCode(model, func)) return "calls";
    if (hasSource(model, head, func)) return "source";
    return model.codeSize(func) ? "assembly" : "calls";
  }

  /** @param {number} func */
  #facts(func) {
    const { functionSelf, functionTotal, whole } = this.view.weights;
    return [
      `Self ${formatShare(functionSelf[func], whole)} (${formatAmount(functionSelf[func], "sample")})`,
      `Total ${formatShare(functionTotal[func], whole)}`,
    ];
  }
}
