// A function's source lines, with their samples.

/** As in page_source.c. */
const LINES_AROUND = 4;
const WHOLE_FUNCTION_LINES = 80;

const CELLS_BEFORE_CODE = 3;
/** A line says what it spent its time on if it has this much of the function's self time. */
const LEAST_EXPLAINED_SHARE = 0.05;

/**
 * @param {Sum | undefined} sum
 * @param {number} whole
 */
function sampleCells(sum, whole) {
  return [sum?.self ?? 0, sum?.total ?? 0].map((count) => heatCell(formatCount(count), count / whole));
}

/**
 * @param {string[]} titles
 * @param {HTMLElement[]} rows
 */
function codeTable(titles, rows) {
  return Object.assign(table(titles, rows), { className: "code" });
}

/**
 * A row with only the last cell of a table of code.
 * @param {string} kind
 * @param {number} skipped how many cells come before
 * @param {Content} content
 */
function remarkRow(kind, skipped, content) {
  return element("tr", { class: kind }, element("td", { colspan: String(skipped) }), element("td", {}, content));
}

/**
 * A function's nodes by their file, with its own file first. Those without a line go with that.
 * @param {Model} model
 * @param {number} ownFile
 * @param {number[]} nodes
 */
function nodesByFile(model, ownFile, nodes) {
  const { frameFile, frameLine } = model.columns;
  /** @type {Map<number, number[]>} */
  const files = new Map([[ownFile, []]]);
  for (const node of nodes) {
    const file = frameLine[model.frame[node]] ? frameFile[model.frame[node]] : ownFile;
    if (!files.has(file)) files.set(file, []);
    files.get(file)?.push(node);
  }
  return [...files].filter(([, inFile]) => inFile.length || !nodes.length);
}

/**
 * The sampled lines and those around them. A function that has none shows its definition.
 * @param {Record<number, string>} texts
 * @param {number[]} sampled
 * @param {number} firstLine of the function, or 0 if it starts in another file
 * @param {Span[]} definitions
 */
function linesToShow(texts, sampled, firstLine, definitions) {
  const shown = new Set(sampled);
  const add = (/** @type {number} */ first, /** @type {number} */ last) => {
    for (let line = first; line <= last; line++) if (line in texts) shown.add(line);
  };
  if (!sampled.length) for (const [, first, last] of definitions) add(first, last);
  if (!shown.size && firstLine) add(firstLine, firstLine + LINES_AROUND);
  for (const line of sampled) {
    const isNearStart = firstLine && line >= firstLine && line - firstLine <= WHOLE_FUNCTION_LINES;
    add(isNearStart ? firstLine : line - LINES_AROUND, line + LINES_AROUND);
  }
  return [...shown].sort((a, b) => a - b);
}

/**
 * @param {ProfileHead} head
 * @param {Weights} weights
 * @param {number} func
 * @param {number} file
 * @param {number[]} nodes
 * @returns {Content[]}
 */
function sourceOfFile(head, weights, func, file, nodes) {
  const { model, spending } = weights;
  const { frameLine, functionFile, functionLine } = model.columns;
  const lineOf = (/** @type {number} */ node) => frameLine[model.frame[node]];
  const sums = weights.sumBy(nodes, lineOf);
  const wanted = new Set(nodes);
  const causes = spending.sumBy((node) => (wanted.has(node) ? lineOf(node) : undefined));
  const texts = head.sourceLines[file] ?? {};
  const sampled = [...sums.keys()].filter((line) => line);
  const firstLine = functionFile[func] === file ? functionLine[func] : 0;
  const lines = linesToShow(texts, sampled, firstLine, head.definitions[func] ?? []);
  const indent = lines.reduce(
    (least, line) => (texts[line]?.trim() ? Math.min(least, texts[line].search(/\S/)) : least),
    Infinity,
  );
  const hottest = hottestKey(sums);
  const rowsOf = (/** @type {number} */ line) => {
    const self = sums.get(line)?.self ?? 0;
    const row = element(
      "tr",
      { class: line === hottest ? "hottest" : sums.has(line) ? "" : "cold" },
      ...sampleCells(sums.get(line), weights.functionTotal[func]),
      element("td", { class: "number line cold" }, line ? String(line) : ""),
      line ? element("td", {}, texts[line]?.slice(indent) ?? "") : element("td", { class: "no-line" }, "no line"),
    );
    const main = spending.mainCauses(causes.get(line), self).map(({ name, percent }) => `${name} ${percent}%`);
    if (!main.length || self < weights.functionSelf[func] * LEAST_EXPLAINED_SHARE) return [row];
    return [row, remarkRow("causes", CELLS_BEFORE_CODE, `↳ ${main.join(", ")}`)];
  };
  const rows = lines.flatMap((line, i) => {
    const followsGap = i && line in texts && lines[i - 1] < line - 1;
    return followsGap ? [remarkRow("gap", CELLS_BEFORE_CODE, ELLIPSIS), ...rowsOf(line)] : rowsOf(line);
  });
  if (sums.has(0)) rows.unshift(...rowsOf(0));
  const titles = [">Self", ">Total", ">Line", baseName(head.texts[file])];
  const lacksText = !lines.length || lines.some((line) => !(line in texts));
  const remark = sourceRemark(head, file, lines.length + firstLine > 0, lacksText);
  return [remark, rows.length ? codeTable(titles, rows) : ""];
}

/**
 * @param {ProfileHead} head
 * @param {number} file
 * @param {boolean} hasLines
 * @param {boolean} lacksText
 */
function sourceRemark(head, file, hasLines, lacksText) {
  if (!file) return hint("The recording does not say which source file this function is in.");
  if (!head.withSource) return hint("Source text was left out of this page.");
  if (file in head.sourceProblems) return problem(`${head.texts[file]} ${head.sourceProblems[file]}.`);
  if (!hasLines) return hint(`The recording does not say where in ${head.texts[file]} this function is.`);
  return lacksText ? hint("The page lacks the text of some lines. Try jitscope annotate.") : "";
}

/**
 * @param {View} view
 * @param {ProfileHead} head
 * @param {number} func
 * @returns {Content[]}
 */
function sourceTab(view, head, func) {
  const { model, weights } = view;
  const reason = whyNoCode(model, func) || (view.isHidden(func) && whyNotSampled(view));
  if (reason) return [hint(reason)];
  const ownFile = head.definitions[func]?.[0][0] ?? model.columns.functionFile[func];
  const files = nodesByFile(model, ownFile, weights.nodesOf(func));
  const tables = files.flatMap(([file, nodes]) => sourceOfFile(head, weights, func, file, nodes));
  return view.hasSamples(func) ? tables : [hint(whyNotSampled(view)), ...tables.filter(isTable)];
}

/** @param {Content} content */
function isTable(content) {
  return content instanceof HTMLTableElement;
}

/**
 * Whether the source tab would have lines.
 * @param {Model} model
 * @param {ProfileHead} head
 * @param {number} func
 */
function hasSource(model, head, func) {
  return func in head.definitions || model.nodesOf(func).some((node) => model.columns.frameLine[model.frame[node]]);
}
