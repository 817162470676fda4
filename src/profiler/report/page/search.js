// The search: which functions match, and the box in which the reader types.

/**
 * Marks the functions that have every word in their name, file or module, in any letter case; null for no words.
 * Folders count only for a word with a slash, since most files of a program share theirs.
 * @param {Model} model
 * @param {string} search
 */
function findMatches(model, search) {
  const words = search.toLowerCase().match(/\S+/g);
  if (!words) return null;
  const { functionName, functionFile, functionModule, functionLine } = model.columns;
  const matches = new Uint8Array(model.functionCount).fill(1);
  for (const word of new Set(words)) {
    /** @type {Map<number, string>} */
    const paths = new Map();
    const pathOf = (/** @type {number} */ text) => {
      if (!paths.has(text)) paths.set(text, (word.includes("/") ? String : baseName)(model.texts[text]).toLowerCase());
      return paths.get(text) ?? "";
    };
    const hasLine = /:\d+$/.test(word);
    for (let func = 0; func < matches.length; func++) {
      if (!matches[func] || model.texts[functionName[func]].toLowerCase().includes(word)) continue;
      const path = pathOf(functionFile[func] || functionModule[func]);
      matches[func] = Number(hasLine ? `${path}:${functionLine[func]}`.endsWith(word) : path.includes(word));
    }
  }
  return matches;
}

/**
 * @param {View} view
 * @param {Flame} flame
 * @param {FunctionList} list
 */
function startSearch(view, flame, list) {
  const input = /** @type {HTMLInputElement} */ (byId("search"));
  input.addEventListener("input", () => {
    view.change({ search: input.value }, "search");
    flame.showMatches(list.functions.at(0), "search");
  });
  input.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.isComposing || !view.matches || !list.functions.length) return;
    const index = list.functions.indexOf(view.chosen);
    const next = event.shiftKey ? Math.max(index, 0) - 1 : (index + 1) % list.functions.length;
    flame.show(list.functions.at(next) ?? NONE, "match");
  });
  view.watch(["matches", "weights", "oldWidths"], () => {
    if (input.value !== view.state.search) input.value = view.state.search;
    const { matches, weights } = view;
    const shown = matches?.map((match, func) => Number(match && view.hasSamples(func)));
    const share = shown?.includes(1) && formatShare(weights.covered(shown), weights.whole);
    byId("matches").textContent = share ? `Matched ${share}` : shown ? "No match" : "";
  });
}
