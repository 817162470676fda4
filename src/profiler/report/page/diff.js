// The page for two recordings: a flame graph coloured by change, the table of changes, and the details of one.

class DiffPage {
  /**
   * @param {View} view
   * @param {DiffHead} head
   */
  constructor(view, head) {
    this.view = view;
    this.head = head;
    this.changes = new Changes(view, head);
    view.suggest = () => this.#largestChange();
    this.#showHeader();
    showLegend([
      ["slower", head.byShare ? "Larger share" : "More time"],
      ["faster", head.byShare ? "Smaller share" : "Less time"],
      ["steady", head.doubts.length ? "Within sampling noise, or unsure" : "Within sampling noise"],
    ]);
    byId("old-widths").hidden = false;
    view.bindSwitch("old-widths", "oldWidths");
    this.flame = new Flame(view, { paint: (box) => this.#paint(box), describe: (box) => this.#describe(box) });
    this.list = new FunctionList(view, this.flame, this.#columns());
    this.details = new Details(view, {
      tabs: new DiffTabs(this.flame, this.changes).all(),
      facts: (func) => [
        `Self ${this.changes.summarise(this.changes.of(func, "functionSelf")).join(", ")}`,
        `Total ${this.changes.summarise(this.changes.of(func, "functionTotal")).join(", ")}`,
      ],
      usualTab: () => "calls",
    });
  }

  #largestChange() {
    let [largest, highest] = [NONE, -Infinity];
    for (let func = 0; func < this.view.model.cutShort; func++) {
      const rank = this.view.hasSamples(func) ? rankOfChange(this.changes.of(func, "functionSelf")) : -Infinity;
      if (rank > highest) [largest, highest] = [func, rank];
    }
    return largest;
  }

  #showHeader() {
    const [old, now] = this.head.runs;
    /** @type {(run: Run, when: string) => [string, string]} */
    const fact = (run, when) => {
      if (!run.second) return [formatCount(run.samples), `samples of ${run.sampler} ${when}`];
      const time = `${run.time === "wall" ? "wall" : "CPU"} time`;
      const samples = formatAmount(Math.round(run.samples), "sample");
      const rest = timeFacts(run).map((it) => it.join(" "));
      return [formatTime(secondsOf(run, run.samples)), `of ${time} ${when}, in ${samples} (${rest.join(", ")})`];
    };
    showHeader(
      this.head,
      old.command === now.command ? now.command : `${old.command} → ${now.command}`,
      [fact(old, "before"), fact(now, "after")],
      [...this.#doubtNotes(), ...old.notes.map((note) => `Old: ${note}`), ...now.notes.map((note) => `New: ${note}`)],
    );
  }

  /** Unsure functions come last in the table, so a real change in their sum would be missed. */
  #doubtNotes() {
    const { changes, view } = this;
    return this.head.doubts.flatMap((doubt) => {
      const change = changes.ofSum(doubt);
      if (change.doubt) return [];
      const [place] = baseName(view.model.place(doubt[0])).split(":");
      const what = `${doubt.length} functions like ${shortName(view.model.name(doubt[0]))} in ${place}`;
      return [`Of ${what} it is unsure which is which. Together: ${changes.summarise(change).join(", ")}.`];
    });
  }

  /**
   * A box's samples are taken to be as long as those of its function, and the root's as those of its first child.
   * @param {Box} box
   * @returns {Change}
   */
  #changeOf(box) {
    const samples = this.view.state.oldWidths ? [box.weight, box.other] : [box.other, box.weight];
    const func = box.func === NONE ? box.children.find((it) => !this.changes.unsure.has(it.func))?.func : box.func;
    const change = this.changes.between(samples, func ?? NONE, "functionTotal");
    // A box is its whole path. Below a doubtful pair, time may only seem to have moved from one path to another.
    const isBelowUnsure = this.changes.unsure.size > 0 && pathTo(box).some((it) => this.changes.unsure.has(it));
    return isBelowUnsure ? { ...change, doubt: "unsure" } : change;
  }

  /**
   * @param {Box} box
   * @returns {Paint}
   */
  #paint(box) {
    const faintest = 0.55;
    const change = this.#changeOf(box);
    if (change.doubt) return ["steady", 1];
    const size = Math.abs(change.amount) / Math.max(change.old, change.new);
    return [change.amount > 0 ? "slower" : "faster", faintest + (1 - faintest) * size];
  }

  /** @param {Box} box */
  #describe(box) {
    return this.changes.summarise(this.#changeOf(box));
  }

  /**
   * @param {"Self" | "Total"} title
   * @param {number} rank of the change
   * @param {number} rankOfSides
   * @returns {ListColumn[]}
   */
  #changeColumns(title, rank, rankOfSides) {
    const { changes } = this;
    const id = title.toLowerCase();
    const changeOf = (/** @type {number} */ func) => changes.of(func, `function${title}`);
    /** @type {(side: "old" | "new", word: string) => ListColumn} */
    const sideColumn = (side, word) =>
      numberColumn(
        { id: `${side}-${id}`, title: `${word} ${id}`, width: 88, rank: rankOfSides },
        (func) => changeOf(func)[side],
        (amount) => changes.format(amount),
      );
    const key = (/** @type {number} */ func) => rankOfChange(changeOf(func));
    const cell = (/** @type {number} */ func) => changes.cell(changeOf(func), "div");
    return [
      { id, title: `${title} change`, width: 144, rank, key, cell },
      sideColumn("old", "Old"),
      sideColumn("new", "New"),
    ];
  }

  #columns() {
    return [
      ...this.#changeColumns("Self", 0, 3),
      nameColumn(this.view),
      causeColumn(this.view, 4),
      placeColumn(this.view.model, 1),
      ...this.#changeColumns("Total", 2, 5),
    ];
  }
}
