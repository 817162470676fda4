// A function's source lines and machine code, with their samples.

const INSTRUCTIONS_AROUND = 10;
const SHORT_LISTING = 300;
const LINES_AROUND = 4;
const WHOLE_FUNCTION_LINES = 80;

/** @typedef {{self: number, total: number}} Sum */

/**
 * @param {Sum | undefined} sum
 * @param {number} whole
 */
function sampleCells(sum, whole) {
  return [sum?.self ?? 0, sum?.total ?? 0].map((count) => heatCell(formatCount(count), count / whole));
}

/**
 * @param {string} kind
 * @param {Content[]} content
 */
function remarkRow(kind, ...content) {
  return element("tr", { class: kind }, element("td", { colspan: "3" }), element("td", {}, ...content));
}

/**
 * @template Key
 * @param {Map<Key, Sum>} sums
 */
function hottestKey(sums) {
  const ranked = [...sums].sort(([, a], [, b]) => b.self - a.self || b.total - a.total);
  return ranked.length ? ranked[0][0] : undefined;
}

/** @param {string} text */
function problem(text) {
  return element("p", { class: "problem" }, text);
}

/** @param {string} text */
function hint(text) {
  return element("p", { class: "hint" }, text);
}

/**
 * @param {ProfileHead} head
 * @param {number} file
 * @param {Map<number, Sum>} sums by line
 * @param {number} firstLine of the function, or 0 if it starts in another file
 * @param {number} whole
 */
function sourceTable(head, file, sums, firstLine, whole) {
  const texts = head.sourceLines[file] ?? {};
  const shown = new Set(sums.keys());
  for (const line of sums.keys()) {
    const nearStart = firstLine && line >= firstLine && line - firstLine <= WHOLE_FUNCTION_LINES;
    for (let near = nearStart ? firstLine : line - LINES_AROUND; near <= line + LINES_AROUND; near++) {
      if (near in texts) shown.add(near);
    }
  }
  const lines = [...shown].sort((a, b) => a - b);
  const indent = lines.reduce(
    (least, line) => (texts[line]?.trim() ? Math.min(least, texts[line].search(/\S/)) : least),
    Infinity,
  );
  const hottest = hottestKey(sums);
  const rows = lines.flatMap((line, i) => {
    const style = line === hottest ? "hottest" : sums.has(line) ? "" : "cold";
    const row = element(
      "tr",
      { class: style },
      ...sampleCells(sums.get(line), whole),
      element("td", { class: "number cold" }, String(line)),
      element("td", {}, texts[line]?.slice(indent) ?? ""),
    );
    return i && line in texts && lines[i - 1] < line - 1 ? [remarkRow("gap", "…"), row] : [row];
  });
  return Object.assign(table([">Self", ">Total", ">Line", baseName(head.texts[file])], rows), {
    className: "code",
  });
}

/**
 * @param {ProfileHead} head
 * @param {Weights} weights
 * @param {number} func
 * @returns {Content[]}
 */
function sourceView(head, weights, func) {
  const { model } = weights;
  const { frameFile, frameLine, functionFile, functionLine } = model.columns;
  const nodes = model.nodesOf(func).filter((node) => frameLine[model.frame[node]]);
  const files = [...weights.sumBy(nodes, (node) => frameFile[model.frame[node]])].sort(
    ([, a], [, b]) => b.total - a.total,
  );
  if (!files.length) return [hint("None of this function's samples has a source line.")];
  return files.flatMap(([file]) => {
    const inFile = nodes.filter((node) => frameFile[model.frame[node]] === file);
    const sums = weights.sumBy(inFile, (node) => frameLine[model.frame[node]]);
    const firstLine = functionFile[func] === file ? functionLine[func] : 0;
    const lines = sourceTable(head, file, sums, firstLine, weights.functionTotal[func]);
    if (!head.withSource) return [hint("Source text was left out of this page."), lines];
    if (file in head.sourceProblems) return [problem(`${head.texts[file]} ${head.sourceProblems[file]}.`), lines];
    if ([...sums.keys()].every((line) => head.sourceLines[file]?.[line] !== undefined)) return [lines];
    return [hint("The page lacks the text of some lines. Try jitscope annotate."), lines];
  });
}

/**
 * The samples of each instruction of a body, by index, and of the body as a whole.
 * @param {Weights} weights
 * @param {number} body
 * @param {number[]} offsets where each instruction starts
 */
function weighInstructions(weights, body, offsets) {
  const { model } = weights;
  const { siteBody, siteOffset } = model.columns;
  const nodes = [];
  for (let node = 0; node < model.nodeCount; node++) {
    const site = model.site[node];
    if (siteBody[site] === body && model.frame[node] === model.firstFrame[site + 1] - 1) nodes.push(node);
  }
  const indexAt = new Int32Array(model.columns.bodySize[body]);
  offsets.forEach((offset, index) => indexAt.fill(index, offset, offsets[index + 1]));
  return {
    sums: weights.sumBy(nodes, (node) => indexAt[siteOffset[model.site[node]]]),
    whole: weights.sumBy(nodes, () => body).get(body)?.total ?? 0,
  };
}

/**
 * @param {ProfileHead} head
 * @param {Origin} origin
 */
function originRow(head, [file, line, inlined]) {
  if (!line && !inlined) return remarkRow("cold", "no source line");
  const text = head.sourceLines[file]?.[line]?.trim() ?? "";
  return remarkRow("origin", `${baseName(head.texts[file])}:${line}${inlined && ` (inlined ${inlined})`}  ${text}`);
}

/**
 * @param {ProfileHead} head
 * @param {Weights} weights
 * @param {number} body
 * @returns {Content[]}
 */
function assemblyView(head, weights, body) {
  const listing = head.listings[body];
  if (!listing) return [hint("The page holds only the code with most samples. Try jitscope annotate.")];
  const { instructions } = listing;
  const offsets = [0];
  /** @type {Origin[]} */
  const origins = [];
  instructions.forEach(([size, , , origin], i) => {
    offsets.push(offsets[i] + size);
    origins.push(origin ?? origins[i - 1]);
  });
  const hasOrigins = origins.some(([, line]) => line);
  const { sums, whole } = weighInstructions(weights, body, offsets);
  const hottest = hottestKey(sums);

  const rowsOf = (/** @type {number} */ first, /** @type {number} */ end) =>
    instructions.slice(first, end).flatMap(([, text, target, origin], i) => {
      const index = first + i;
      const row = element(
        "tr",
        { class: index === hottest ? "hottest" : "" },
        ...sampleCells(sums.get(index), whole),
        element("td", { class: "number cold" }, `+0x${offsets[index].toString(16)}`),
        element("td", {}, `  ${text}`, element("span", { class: "cold" }, target && `  <${target}>`)),
      );
      return hasOrigins && (origin || i === 0) ? [originRow(head, origins[index]), row] : [row];
    });
  /** @type {(first: number, end: number) => HTMLElement} */
  const gapOf = (first, end) => {
    const next = Math.min(first + SHORT_LISTING, end);
    const open = () => gap.replaceWith(...rowsOf(first, next), ...(next < end ? [gapOf(next, end)] : []));
    const gap = remarkRow(
      "gap",
      button({ class: "link" }, open, `… ${formatAmount(end - first, "instruction")} without samples`),
    );
    return gap;
  };

  const shown = new Uint8Array(instructions.length).fill(Number(instructions.length <= SHORT_LISTING));
  for (const index of sums.keys())
    shown.fill(1, Math.max(index - INSTRUCTIONS_AROUND, 0), index + INSTRUCTIONS_AROUND + 1);
  const rows = [];
  for (let first = 0, end = 0; first < shown.length; first = end) {
    while (end < shown.length && shown[end] === shown[first]) end++;
    rows.push(shown[first] ? rowsOf(first, end) : gapOf(first, end));
  }
  const code = Object.assign(table([">Self", ">Total", ">Offset", "Code"], rows.flat()), { className: "code" });
  return [...(listing.problem ? [problem(listing.problem)] : []), ...(rows.length ? [code] : [])];
}
