// What a function's self time was spent on, where it includes frames that are not shown: those of the runtime in the
// program view, and those that "Hide native" hides.

/** @typedef {Map<number, number>} Causes the weight of each, by the index of its name among the texts */

/** The same rule as in spending.h. */
const MOST_MAIN_CAUSES = 2;
const LEAST_MAIN_CAUSE = 0.2;

class Spending {
  /** @param {Weights} weights */
  constructor(weights) {
    this.weights = weights;
    this.exists = weights.hiding !== null || weights.model.isProgramView;
    /** @type {Map<number, Causes> | null} */
    this.byFunction = null;
  }

  /**
   * @param {(node: number) => number | undefined} keyOf gives nothing for a node that is not wanted
   * @returns {Map<number, Causes>}
   */
  sumBy(keyOf) {
    const sums = new Map();
    if (!this.exists) return sums;
    const { samples, hiding, model } = this.weights;
    const { sampleNode, sampleSpentOn } = model.columns;
    for (let i = 0; i < samples.length; i++) {
      const node = sampleNode[i];
      const cause = (hiding && hiding.called[node]) || sampleSpentOn[i];
      const heir = hiding ? hiding.heir[node] : node;
      const key = cause && samples[i] && heir !== NONE ? keyOf(heir) : undefined;
      if (key === undefined) continue;
      if (!sums.has(key)) sums.set(key, new Map());
      addTo(sums.get(key), cause, samples[i]);
    }
    return sums;
  }

  /**
   * @param {number} func
   * @returns {Causes}
   */
  of(func) {
    const { model } = this.weights;
    this.byFunction ??= this.sumBy((node) => model.func[node]);
    return this.byFunction.get(func) ?? new Map();
  }

  /**
   * What some self time mostly went to, if anything stands out.
   * @param {Causes | undefined} causes
   * @param {number} self
   */
  mainCauses(causes, self) {
    const { texts } = this.weights.model;
    return heaviestFirst(causes ?? new Map())
      .slice(0, MOST_MAIN_CAUSES)
      .filter(([, weight]) => weight >= self * LEAST_MAIN_CAUSE)
      .map(([cause, weight]) => ({ name: texts[cause], percent: Math.round((100 * weight) / self) }));
  }

  /**
   * A function's self time by the name of each cause, with its own code as one of them.
   * @param {number} func
   */
  breakdown(func) {
    const causes = this.of(func);
    const parts = new Map([...causes].map(([cause, weight]) => [this.weights.model.texts[cause], weight]));
    const own = withoutResidue(this.weights.functionSelf[func] - sumOf(causes.values()));
    if (own) addTo(parts, "its own code", own);
    return parts;
  }
}

/**
 * What is left of a subtraction of weights, or 0 if that is only an error of rounding.
 * @param {number} weight
 */
function withoutResidue(weight) {
  const residue = 1e-6;
  return weight > residue ? weight : 0;
}

/** @param {ReturnType<Spending["mainCauses"]>} causes */
function causeCell(causes) {
  const title = causes.map(({ name, percent }) => `${percent}% of the self time is in ${name}`).join("\n");
  const parts = causes.flatMap(({ name, percent }, i) => {
    const figure = element("span", { class: "hint" }, ` ${percent}%`);
    return i ? [element("span", {}, `, ${shortName(name)}`, figure)] : [element("span", {}, shortName(name)), figure];
  });
  return element("div", { class: "cause", title }, ...parts);
}

/**
 * @param {View} view
 * @param {number} rank
 * @returns {ListColumn}
 */
function causeColumn(view, rank) {
  const causeOf = (/** @type {number} */ func) => {
    const { spending, functionSelf } = view.sides.filter((side) => side.functionSelf[func]).at(-1) ?? view.weights;
    return spending.mainCauses(spending.of(func), functionSelf[func]);
  };
  const afterAllNames = "\uffff";
  return {
    id: "cause",
    title: "Spent on",
    width: 110,
    goodWidth: 170,
    growth: 4,
    rank,
    isOffered: () => view.weights.spending.exists,
    key: (func) => causeOf(func).at(0)?.name.toLowerCase() ?? afterAllNames,
    cell: (func) => causeCell(causeOf(func)),
  };
}

/**
 * @param {View} view
 * @param {(func: number) => HTMLElement} tableOf
 * @returns {Tab}
 */
function spendingTab(view, tableOf) {
  const content = (/** @type {number} */ func) => {
    if (view.sides.some((side) => side.functionSelf[func])) return [tableOf(func)];
    return [hint(whyNotSampled(view) || "This function has no self time: all of it is in the functions it calls.")];
  };
  return { id: "spent", title: "Spent on", isOffered: () => view.weights.spending.exists, content };
}
