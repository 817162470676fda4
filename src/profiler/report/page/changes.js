// Judges and words the change of a weight between the two recordings of a diff.

/**
 * @typedef {object} Change
 * @property {number} old in seconds, or in percent
 * @property {number} new
 * @property {number} amount
 * @property {"" | "noise" | "unsure"} doubt why it is not reported as a change
 * @typedef {"functionSelf" | "functionTotal"} Measure
 */

class Changes {
  /**
   * @param {View} view
   * @param {DiffHead} head
   */
  constructor(view, head) {
    this.view = view;
    this.head = head;
    /** For each function whose partner is unsure, all that share the doubt. */
    this.unsure = new Map(head.doubts.flatMap((doubt) => doubt.map((func) => [func, doubt])));
  }

  /**
   * The same test as in comparison.c, which explains it.
   * @param {number[]} samples old and new
   * @param {number} dispersion
   * @returns {Change}
   */
  #judge([oldSamples, newSamples], dispersion) {
    const { samplesPerUnit: density, noiseDeviations } = this.head;
    const chance = density[NEW] / (density[OLD] + density[NEW]);
    const count = oldSamples + newSamples;
    const continuityCorrection = 0.5;
    const excess = Math.abs(newSamples - count * chance) - continuityCorrection;
    const isNoise = excess <= noiseDeviations * Math.sqrt(dispersion * count * chance * (1 - chance));
    const [old, now] = [oldSamples / density[OLD], newSamples / density[NEW]];
    return { old, new: now, amount: now - old, doubt: isNoise ? "noise" : "" };
  }

  /**
   * @param {number[]} samples old and new
   * @param {number} func whose samples these are taken to be as long as
   * @param {Measure} measure
   * @returns {Change}
   */
  between(samples, func, measure) {
    const change = this.#judge(samples, this.head.dispersions[func]?.[measure] ?? 1);
    return this.unsure.has(func) ? { ...change, doubt: "unsure" } : change;
  }

  /**
   * @param {number} func
   * @param {Measure} measure
   */
  of(func, measure) {
    const [old, now] = this.view.sides;
    return this.between([old[measure][func], now[measure][func]], func, measure);
  }

  /**
   * Whichever of some unsure functions is which, the sums of their self times can be compared.
   * @param {number[]} doubt
   */
  ofSum(doubt) {
    const sums = this.view.sides.map(({ functionSelf }) => sumOf(doubt.map((func) => functionSelf[func])));
    const dispersionOf = (/** @type {number} */ func) => this.head.dispersions[func]?.functionSelf ?? 1;
    return this.#judge(sums, Math.max(...new Set(doubt.map(dispersionOf))));
  }

  /** @param {number} amount */
  format(amount) {
    return this.head.byShare ? `${amount.toFixed(1)}%` : formatTime(amount);
  }

  /** @param {Change} change */
  describe({ old, new: now, amount, doubt }) {
    if (doubt === "unsure") return doubt;
    const sign = amount < 0 ? "−" : "+";
    const size = this.head.byShare ? `${Math.abs(amount).toFixed(1)} pt` : formatTime(Math.abs(amount));
    if (doubt) return `${sign}${size} (${doubt})`;
    if (!old || !now) return `${sign}${size} (${now ? "new" : "gone"})`;
    return `${sign}${size} (${sign}${Math.round((100 * Math.abs(amount)) / old)}%)`;
  }

  /**
   * Both amounts, and the change.
   * @param {Change} change
   */
  summarise(change) {
    if (!change.old && !change.new) return ["none"];
    return [`${this.format(change.old)} → ${this.format(change.new)}`, this.describe(change)];
  }

  /**
   * @param {Change} change
   * @param {string} tag
   */
  cell(change, tag) {
    const style = change.doubt ? "hint" : change.amount > 0 ? "worse" : "better";
    return element(tag, { class: `number ${style}` }, change.old || change.new ? this.describe(change) : "");
  }

  /**
   * The cells for a table whose first titles are CHANGE_TITLES.
   * @param {Change} change
   */
  cells(change) {
    return [this.cell(change, "td"), ...[change.old, change.new].map((it) => numberCell(it ? this.format(it) : ""))];
  }
}

const CHANGE_TITLES = [">Change", ">Old", ">New"];

/**
 * Noise comes after every real change, and by size among itself. What is unsure has no rank, and comes last.
 * @param {Change} change
 */
function rankOfChange({ amount, doubt }) {
  if (doubt === "unsure") return -2;
  return doubt ? -1 / (1 + Math.abs(amount)) : Math.abs(amount);
}
