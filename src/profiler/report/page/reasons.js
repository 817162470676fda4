// Why a panel has nothing to show. Each of these gives a sentence, or "" if it knows no reason.

/** @param {View} view */
function chosenPart({ state: { range, threads } }) {
  const who = threads.length === 1 ? "thread" : "threads";
  return `the chosen ${[range.length && "range", threads.length && who].filter(Boolean).join(" and ")}`;
}

/**
 * @param {View} view
 * @param {Weights[]} sides
 */
function whyNoSamples(view, sides = view.sides) {
  if (sides.some(({ whole, hiding, functionTotal }) => (hiding ? functionTotal.some(Boolean) : whole))) return "";
  if (sides.some(({ whole }) => whole))
    return `All samples${view.isFiltered ? ` in ${chosenPart(view)}` : ""} are in native code, which is hidden.`;
  if (view.isFiltered && view.model.sampleWeight.length) return `There are no samples in ${chosenPart(view)}.`;
  if (view.head.filter) return "No sample passed the filters that this page was made with.";
  if (sides.length < view.sides.length)
    return `The ${view.state.oldWidths ? "old" : "new"} recording has no samples. Try the other one's widths.`;
  return sides.length > 1 ? "The recordings have no samples." : "The recording has no samples.";
}

/**
 * For a table without rows.
 * @param {View} view
 * @param {boolean} onlyRecompiled
 */
function whyNoFunctions(view, onlyRecompiled) {
  const { matches, model, state } = view;
  const search = `“${state.search.trim()}”`;
  if (onlyRecompiled) return `No function that was recompiled often matches ${search}.`;
  const general = whyNoSamples(view);
  if (general || !matches) return general || "No sample has a function on its stack.";
  const sampled = [...new Set(model.columns.frameFunction.filter((func) => matches[func] && func < model.cutShort))];
  const elsewhere = model.isProgramView ? " The runtime's own are in a page made with --view machine." : "";
  if (!sampled.length) return `No function with samples has ${search} in its name or file.${elsewhere}`;
  if (sampled.every((func) => view.isHidden(func))) return `Only native code matches ${search}, and it is hidden.`;
  return `What matches ${search} has no samples in ${chosenPart(view)}.`;
}

/**
 * For the chosen function.
 * @param {View} view
 */
function whyNotSampled(view) {
  if (view.hasSamples(view.chosen)) return "";
  if (view.isHidden(view.chosen)) return "This function is hidden with the native code.";
  const isElsewhere = view.isFiltered && view.model.func.includes(view.chosen);
  return `This function has no samples${isElsewhere ? ` in ${chosenPart(view)}` : ""}.`;
}

/**
 * For a row that is no function, such as "[waiting: futex]".
 * @param {Model} model
 * @param {number} func
 */
function whyNoCode(model, func) {
  const kind = model.kind(func, false);
  if (kind === "runtime") return "This row sums up work of the runtime. A page made with --view machine has its code.";
  if (kind === "off-cpu") return "This row is time in which a thread ran no code. Its callers say where it stopped.";
  if (kind === "unsampled") return "This row is time that could not be sampled, so its code is unknown.";
  return kind === "kernel" ? "This is time in the kernel, whose code is not recorded." : "";
}
