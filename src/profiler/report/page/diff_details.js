// The tabs of a diff's chosen function. They break its change down by callers, callees, lines and causes.

const MOST_LISTED_LINES = 200;

class DiffTabs {
  /**
   * @param {Flame} flame
   * @param {Changes} changes
   */
  constructor(flame, changes) {
    this.flame = flame;
    this.view = flame.view;
    this.changes = changes;
  }

  /** @returns {Tab[]} */
  all() {
    /** @type {(content: (func: number) => Content[]) => Tab["content"]} */
    const ifSampled = (content) => (func) =>
      this.view.hasSamples(func) ? [this.#warning(func), ...content(func)] : [hint(whyNotSampled(this.view))];
    return [
      { id: "calls", title: "Callers and callees", content: ifSampled((func) => this.#relatives(func)) },
      { id: "lines", title: "Lines", content: ifSampled((func) => this.#lines(func)) },
      spendingTab(this.view, (func) => this.#spending(func)),
    ];
  }

  /** @param {number} func */
  #warning(func) {
    const doubt = this.changes.unsure.get(func);
    if (!doubt) return "";
    const sum = this.changes.summarise(this.changes.ofSum(doubt)).join(", ");
    return problem(`It is unsure which of ${doubt.length} namesakes, old and new, is which. Their self time: ${sum}.`);
  }

  /**
   * The change of each key of either side, with the largest first.
   * @template Key
   * @param {(side: Weights) => Map<Key, number>} sumsOf
   * @param {(key: Key) => [func: number, measure: Measure]} subjectOf
   */
  #compare(sumsOf, subjectOf) {
    const sides = this.view.sides.map(sumsOf);
    const changeOf = (/** @type {Key} */ key) =>
      this.changes.between(
        sides.map((sums) => sums.get(key) ?? 0),
        ...subjectOf(key),
      );
    const keys = [...new Set(sides.flatMap((sums) => [...sums.keys()]))];
    const entries = keys.map((key) => /** @type {[Key, Change]} */ ([key, changeOf(key)]));
    return new Map(entries.sort(([, a], [, b]) => rankOfChange(b) - rankOfChange(a)));
  }

  /** @param {number} func */
  #relatives(func) {
    return RELATIONS.map(([title, find, nobody]) => {
      const changes = this.#compare(
        (side) => find(side, func),
        (relative) => [this.changes.unsure.has(relative) ? relative : func, "functionTotal"],
      );
      const rows = relativeRows(this.flame, [...changes.keys()], nobody, (relative) => {
        const change = changes.get(relative);
        if (change?.old || change?.new) return this.changes.cells(change);
        return [recursiveCell(), numberCell(""), numberCell("")];
      });
      return changeTable(title, rows);
    });
  }

  /** @param {number} func */
  #spending(func) {
    const changes = this.#compare(
      (side) => side.spending.breakdown(func),
      () => [func, "functionSelf"],
    );
    const rows = [...changes].map(([name, change]) => tableRow(...this.changes.cells(change), name));
    return changeTable("Self time spent on", rows);
  }

  /**
   * An edit moves lines, so the two sides are not paired.
   * @param {number} func
   */
  #lines(func) {
    const { model, sides } = this.view;
    if (whyNoCode(model, func)) return [hint(whyNoCode(model, func))];
    const { frameFile, frameLine } = model.columns;
    const placeOf = (/** @type {number} */ node) => {
      const frame = model.frame[node];
      return frameLine[frame] ? `${baseName(model.texts[frameFile[frame]])}:${frameLine[frame]}` : "no line";
    };
    const lists = ["Old", "New"].map((title, side) => {
      const weights = sides[side];
      const cell = (/** @type {number} */ samples) =>
        heatCell(
          this.changes.format(samples / this.changes.head.samplesPerUnit[side]),
          samples / weights.functionTotal[func],
        );
      const rows = [...weights.sumBy(weights.nodesOf(func), placeOf)]
        .sort(([, a], [, b]) => b.total - a.total)
        .slice(0, MOST_LISTED_LINES)
        .sort(([a], [b]) => a.localeCompare(b, "en", { numeric: true }))
        .map(([place, { self, total }]) => tableRow(cell(self), cell(total), place));
      const none = remarkRow("hint", 2, "no samples");
      return element("div", {}, table([">Self", ">Total", `${title} line`], rows.length ? rows : [none]));
    });
    return [element("div", { class: "pair" }, ...lists)];
  }
}

/**
 * @param {string} title
 * @param {HTMLElement[]} rows
 */
function changeTable(title, rows) {
  return Object.assign(table([...CHANGE_TITLES, title], rows), { className: "changes" });
}
