// A function's machine code, with its samples. That of an inlined function is a part of another's.

const INSTRUCTIONS_AROUND = 10;
const SHORT_LISTING = 300;

/** On x86-64 and AArch64. */
const CALL_INSTRUCTION = /^(call|syscall|blr?|svc)\b/;

class Assembly {
  /**
   * @param {ProfileHead} head
   * @param {Weights} weights
   * @param {number} func
   * @param {number} body its own, or one that it was inlined into
   * @param {Instruction[]} instructions
   */
  constructor(head, weights, func, body, instructions) {
    this.head = head;
    this.weights = weights;
    this.func = func;
    this.instructions = instructions;
    this.isInlined = weights.model.bodyOwner[body] !== func;
    this.offsets = [0];
    /** @type {Origin[]} */
    this.origins = [];
    instructions.forEach(([size, , , origin], i) => {
      this.offsets.push(this.offsets[i] + size);
      this.origins.push(origin ?? this.origins[i - 1]);
    });
    this.hasOrigins = this.origins.some(([, line]) => line);

    const { model } = weights;
    const { siteBody, siteOffset, bodySize } = model.columns;
    const indexAt = new Int32Array(bodySize[body]);
    this.offsets.forEach((offset, index) => indexAt.fill(index, offset, this.offsets[index + 1]));
    const indexOf = (/** @type {number} */ node) => indexAt[siteOffset[model.site[node]]];
    const inBody = weights.nodesOf(func).filter((node) => siteBody[model.site[node]] === body);
    // An instruction's samples are in the innermost of the nodes that its site became.
    const nodes = new Set(inBody.map((node) => node + model.firstFrame[model.site[node] + 1] - 1 - model.frame[node]));
    /** By the index of the instruction. */
    this.sums = weights.sumBy([...nodes], indexOf);
    this.causes = weights.spending.sumBy((node) => (nodes.has(node) ? indexOf(node) : undefined));
    this.whole = weights.sumBy([...nodes], () => body).get(body)?.total ?? 0;
    const own = new Set([...nodes].filter((node) => model.func[node] === func).map(indexOf));
    const ownSums = new Map([...this.sums].filter(([index, { self }]) => own.has(index) && self));
    this.hottest = hottestKey(ownSums) ?? hottestKey(this.sums);
    for (const [index, causes] of this.causes) {
      const sum = this.sums.get(index);
      if (sum && this.#isCall(index)) sum.self = withoutResidue(sum.self - sumOf(causes.values()));
    }
    this.sampledPaths = new Set([...this.sums.keys()].map((index) => this.origins[index]?.[2]));
  }

  /** @param {number} index */
  #isCall(index) {
    return CALL_INSTRUCTION.test(this.instructions[index][1]);
  }

  /**
   * Whether an instruction is the surrounding function's, and not that of the inlined one that is chosen.
   * @param {number} index
   */
  #isOfCaller(index) {
    const [, , path] = this.origins[index];
    const name = this.weights.model.name(this.func);
    return this.isInlined && !this.sampledPaths.has(path) && !path.split(" › ").includes(name);
  }

  /** @param {number} index */
  #originRow(index) {
    const [file, line, inlined] = this.origins[index];
    if (!line && !inlined) return remarkRow("cold", CELLS_BEFORE_CODE, "no source line");
    const place = `${baseName(this.head.texts[file])}:${line}${inlined && ` (inlined ${inlined})`}`;
    const text = this.head.sourceLines[file]?.[line]?.trim() ?? "";
    return remarkRow(this.#isOfCaller(index) ? "cold" : "origin", CELLS_BEFORE_CODE, `${place}  ${text}`);
  }

  /**
   * The function's self time includes these. That of a call does not, but any other instruction may be the code of an
   * inlined library function, or have caused a page fault.
   * @param {number} index
   * @param {Causes} causes
   */
  #causesRow(index, causes) {
    const mostNamed = 3;
    const parts = heaviestFirst(causes).map(([cause, weight]) => `${formatCount(weight)} in ${this.head.texts[cause]}`);
    const named = parts.slice(0, mostNamed).join(", ") + (parts.length > mostNamed ? `, ${ELLIPSIS}` : "");
    return remarkRow("causes", CELLS_BEFORE_CODE, `  ↳ ${this.#isCall(index) ? "in the call:" : "of which"} ${named}`);
  }

  /**
   * @param {number} first
   * @param {number} end
   */
  #rows(first, end) {
    return this.instructions.slice(first, end).flatMap(([, text, target, origin], i) => {
      const index = first + i;
      const causes = this.causes.get(index);
      const row = element(
        "tr",
        { class: index === this.hottest ? "hottest" : this.#isOfCaller(index) ? "cold" : "" },
        ...sampleCells(this.sums.get(index), this.whole),
        element("td", { class: "number cold" }, `+0x${this.offsets[index].toString(16)}`),
        element("td", {}, `  ${text}`, element("span", { class: "cold" }, target && `  <${target}>`)),
      );
      const above = this.hasOrigins && (origin || i === 0) ? [this.#originRow(index)] : [];
      return [...above, row, ...(causes ? [this.#causesRow(index, causes)] : [])];
    });
  }

  /**
   * @param {number} first
   * @param {number} end
   * @returns {HTMLElement}
   */
  #gap(first, end) {
    const next = Math.min(first + SHORT_LISTING, end);
    const open = () => gap.replaceWith(...this.#rows(first, next), ...(next < end ? [this.#gap(next, end)] : []));
    const whose = this.isInlined ? " of this function" : "";
    const label = `${ELLIPSIS} ${formatAmount(end - first, "instruction")} without samples${whose}`;
    const gap = remarkRow("gap", CELLS_BEFORE_CODE, button({ class: "link" }, open, label));
    return gap;
  }

  table() {
    const { length } = this.instructions;
    const shown = new Uint8Array(length).fill(Number(length <= SHORT_LISTING));
    for (const index of this.sums.keys())
      shown.fill(1, Math.max(index - INSTRUCTIONS_AROUND, 0), index + INSTRUCTIONS_AROUND + 1);
    const rows = [];
    for (let first = 0, end = 0; first < length; first = end) {
      while (end < length && shown[end] === shown[first]) end++;
      rows.push(shown[first] ? this.#rows(first, end) : this.#gap(first, end));
    }
    return codeTable([">Self", ">Total", ">Offset", "Code"], rows.flat());
  }
}

/**
 * @param {View} view
 * @param {number[]} bodies
 * @param {number} shown
 * @param {Map<number, Sum>} sums by body
 */
function compilationMenu(view, bodies, shown, sums) {
  const options = bodies.map((body) => {
    const title = `${bodyTitle(view.model, view.chosen, body)} · ${formatAmount(sums.get(body)?.self ?? 0, "sample")}`;
    return new Option(title, String(body), false, body === shown);
  });
  const menu = /** @type {HTMLSelectElement} */ (element("select", { "aria-label": "Compilation" }, ...options));
  menu.addEventListener("change", () => view.change({ func: view.chosen, body: Number(menu.value) }, "compilation"));
  return menu;
}

/**
 * @param {View} view
 * @param {ProfileHead} head
 * @param {number} func
 * @param {() => Record<number, Listing> | null} getListings gives null until they have been unpacked
 * @returns {Content[]}
 */
function assemblyTab(view, head, func, getListings) {
  const { model, weights } = view;
  const reason = whyNoCode(model, func) || (view.isHidden(func) && whyNotSampled(view));
  if (reason) return [hint(reason)];
  const bodyOf = (/** @type {number} */ node) => model.columns.siteBody[model.site[node]];
  const sums = weights.sumBy(weights.nodesOf(func), bodyOf);
  const bodies = new Set([...sums.keys(), ...model.bodies(func), ...model.nodesOf(func).map(bodyOf)]);
  for (const body of bodies) if (body === NONE || !model.columns.bodySize[body]) bodies.delete(body);
  if (!bodies.size) return [hint("The recording holds no machine code for this function.")];
  const listings = getListings();
  if (!listings) return [hint("Unpacking the machine code…")];
  const hottestOf = (/** @type {(body: number) => unknown} */ isWanted) =>
    hottestKey(new Map([...sums].filter(([body]) => bodies.has(body) && isWanted(body))));
  const hottest = hottestOf((body) => listings[body]?.instructions.length) ?? hottestOf(() => true);
  const body = bodies.has(view.state.body) ? view.state.body : (hottest ?? [...bodies][bodies.size - 1]);

  const choices = [...new Set([body, ...bodies])].slice(0, MOST_LISTED_BODIES).sort((a, b) => a - b);
  const menu = choices.length > 1 || model.bodyOwner[body] !== func ? compilationMenu(view, choices, body, sums) : "";
  const listing = listings[body];
  if (!listing) return [menu, hint("The page holds only the code with most samples. Try jitscope annotate.")];
  const remark = whyNotSampled(view) || (sums.has(body) ? "" : "This compilation has none of the function's samples.");
  return [
    menu,
    remark && hint(remark),
    listing.problem ? problem(listing.problem) : "",
    listing.instructions.length ? new Assembly(head, weights, func, body, listing.instructions).table() : "",
  ];
}
