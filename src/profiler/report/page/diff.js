// The page for two recordings: a flame graph coloured by change, and the table of changes.

const OLD = 0;
const NEW = 1;

/** @typedef {{old: number, new: number, amount: number, noise: boolean}} Change */

class DiffPage {
  /**
   * @param {Model} model
   * @param {DiffHead} head
   */
  constructor(model, head) {
    this.model = model;
    this.head = head;
    /** @type {Uint8Array | null} */
    this.matches = null;
    this.sides = [OLD, NEW].map((side) => new Weights(model, { from: 0, to: Infinity, threads: new Set([side]) }));
    /** Which recording gives the boxes their widths. */
    this.shownSide = NEW;
    this.#showHeader();
    showLegend([
      ["slower", head.byShare ? "Larger share" : "More time"],
      ["faster", head.byShare ? "Smaller share" : "Less time"],
      ["unnamed", "Within sampling noise"],
    ]);

    const choose = (/** @type {number} */ func) => {
      this.flame.setChosen(func);
      this.list.setChosen(func);
    };
    /** @type {Flame} */
    this.flame = new Flame(this.sides[NEW], this.sides[OLD], {
      paint: (box) => this.#paint(box),
      describe: (box) => this.#describe(box),
      onChoose: choose,
    });
    /** @type {FunctionList} */
    this.list = new FunctionList(model, this.#columns(), (func) => this.#isListed(func), choose);
    onSearch(model, (matches) => {
      this.matches = matches;
      this.flame.setMatches(matches);
      this.list.refresh();
    });
    byId("old-widths").hidden = false;
    onToggle(byId("old-widths"), (on) => {
      this.shownSide = on ? OLD : NEW;
      this.flame.setWeights(this.sides[this.shownSide], this.sides[on ? NEW : OLD]);
    });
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
      old.command === now.command ? now.command : `${old.command} → ${now.command}`,
      [fact(old, "before"), fact(now, "after")],
      [
        ...filterNotes(this.head),
        ...old.notes.map((note) => `Old: ${note}`),
        ...now.notes.map((note) => `New: ${note}`),
      ],
    );
  }

  /**
   * The same test as in comparison.c, which explains it.
   * @param {number} oldSamples
   * @param {number} newSamples
   * @param {number} dispersion
   * @returns {Change}
   */
  #change(oldSamples, newSamples, dispersion = 1) {
    const density = this.head.samplesPerUnit;
    const chance = density[NEW] / (density[OLD] + density[NEW]);
    const count = oldSamples + newSamples;
    const continuityCorrection = 0.5;
    const excess = Math.abs(newSamples - count * chance) - continuityCorrection;
    const [old, now] = [oldSamples / density[OLD], newSamples / density[NEW]];
    return {
      old,
      new: now,
      amount: now - old,
      noise: excess <= this.head.noiseDeviations * Math.sqrt(dispersion * count * chance * (1 - chance)),
    };
  }

  /**
   * A box's samples are taken to be as long as those of its function, and the root's as those of its first child.
   * @param {Box} box
   */
  #changeOf(box) {
    const func = (box.func === NONE ? box.children[0] : box)?.func;
    const [old, now] = this.shownSide === NEW ? [box.other, box.weight] : [box.weight, box.other];
    return this.#change(old, now, this.head.dispersions[func]?.functionTotal);
  }

  /** @param {number} amount */
  #format(amount) {
    return this.head.byShare ? `${amount.toFixed(1)}%` : formatTime(amount);
  }

  /** @param {Change} change */
  #formatChange({ old, new: now, amount, noise }) {
    const sign = amount < 0 ? "−" : "+";
    const size = this.head.byShare ? `${Math.abs(amount).toFixed(1)} pt` : formatTime(Math.abs(amount));
    if (noise) return `${sign}${size} (noise)`;
    if (!old || !now) return `${sign}${size} (${now ? "new" : "gone"})`;
    return `${sign}${size} (${sign}${Math.round((100 * Math.abs(amount)) / old)}%)`;
  }

  /**
   * @param {Box} box
   * @returns {[string, number]}
   */
  #paint(box) {
    const faintest = 0.6;
    const change = this.#changeOf(box);
    if (change.noise) return ["unnamed", faintest];
    const size = Math.abs(change.amount) / Math.max(change.old, change.new);
    return [change.amount > 0 ? "slower" : "faster", faintest + (1 - faintest) * size];
  }

  /** @param {Box} box */
  #describe(box) {
    const change = this.#changeOf(box);
    return [`${this.#format(change.old)} → ${this.#format(change.new)}`, this.#formatChange(change)];
  }

  /**
   * @param {string} title
   * @param {"functionSelf" | "functionTotal"} field
   * @returns {ListColumn[]}
   */
  #changeColumns(title, field) {
    const changeOf = (/** @type {number} */ func) =>
      this.#change(this.sides[OLD][field][func], this.sides[NEW][field][func], this.head.dispersions[func]?.[field]);
    const format = (/** @type {number} */ amount) => this.#format(amount);
    /** @type {ListColumn} */
    const change = {
      title: `${title} change`,
      width: "150px",
      numeric: true,
      key: (func) => {
        const { amount, noise } = changeOf(func);
        // Noise sorts below every real change, and by size among itself.
        return noise ? -1 / (1 + Math.abs(amount)) : Math.abs(amount);
      },
      cell: (func) => {
        const it = changeOf(func);
        const style = it.noise ? "hint" : it.amount > 0 ? "worse" : "better";
        return element("div", { class: `number ${style}` }, it.old || it.new ? this.#formatChange(it) : "");
      },
    };
    return [
      change,
      numberColumn(`Old ${title.toLowerCase()}`, 84, (func) => changeOf(func).old, format),
      numberColumn(`New ${title.toLowerCase()}`, 84, (func) => changeOf(func).new, format),
    ];
  }

  #columns() {
    return [
      ...this.#changeColumns("Self", "functionSelf"),
      ...nameColumns(this.model, (func) => this.model.kind(func, false)),
      ...this.#changeColumns("Total", "functionTotal"),
    ];
  }

  /** @param {number} func */
  #isListed(func) {
    return (!this.matches || this.matches[func] === 1) && this.sides.some((side) => side.functionTotal[func] > 0);
  }
}
