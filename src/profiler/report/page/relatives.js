// A function's callers and callees. Each sample counts once on either side, so both add up to the function's total.
//
// In a recursion, a sample goes to the caller of the outermost call and to the callee of the innermost. A function
// that is only ever a step of the recursion is listed without weight.

const MOST_RELATIVES = 200;

/**
 * NONE stands for the start of a stack.
 * @param {Weights} weights
 * @param {number} func
 */
function callersOf(weights, func) {
  const { model, total } = weights;
  /** @type {Map<number, number>} */
  const callers = new Map();
  for (const node of weights.nodesOf(func)) {
    const caller = weights.callerOf(node);
    addTo(callers, caller === NONE ? NONE : model.func[caller], model.outermost[node] * total[node]);
  }
  return callers;
}

/**
 * NONE stands for the function's self time.
 * @param {Weights} weights
 * @param {number} func
 */
function calleesOf(weights, func) {
  const { model, total, hiding } = weights;
  /** @type {Map<number, number>} */
  const callees = new Map(weights.functionSelf[func] ? [[NONE, weights.functionSelf[func]]] : []);
  for (const node of weights.nodesOf(func)) {
    for (let below = node + 1; below < model.end[node];) {
      const isHidden = hiding?.shown[model.func[below]] === 0;
      if (!isHidden && total[below]) addTo(callees, model.func[below], total[below]);
      below = isHidden ? below + 1 : model.end[below];
    }
    if (model.outermost[node]) continue;
    let callee = node;
    while (model.func[weights.callerOf(callee)] !== func) callee = weights.callerOf(callee);
    addTo(callees, model.func[callee], -total[node]);
  }
  return new Map([...callees].map(([callee, weight]) => [callee, withoutResidue(weight)]));
}

/**
 * @param {Flame} flame
 * @param {number[]} ranked functions
 * @param {string} nobody what NONE stands for
 * @param {(func: number) => HTMLElement[]} figuresOf the cells before the name
 */
function relativeRows(flame, ranked, nobody, figuresOf) {
  const { model, weights } = flame.view;
  const rows = ranked.slice(0, MOST_RELATIVES).map((func) => {
    if (func === NONE) return tableRow(...figuresOf(func), element("td", { class: "hint" }, nobody));
    const title = `${model.name(func)}\n${model.place(func)}`;
    const link = button({ class: "link name", title }, () => flame.show(func), ...nameParts(weights, func));
    link.toggleAttribute("disabled", func === model.cutShort);
    return tableRow(...figuresOf(func), element("td", {}, link));
  });
  const rest = `${formatCount(ranked.length - rows.length)} more`;
  if (ranked.length > rows.length) rows.push(remarkRow("hint", rows[0].children.length - 1, rest));
  return rows;
}

/** For each of the two lists: its title, what finds it, and what NONE stands for in it. */
const RELATIONS = /** @type {const} */ ([
  ["Called by", callersOf, "nothing: the stack starts here"],
  ["Calls", calleesOf, "nothing: self time"],
]);

/**
 * @param {Flame} flame
 * @param {number} func
 * @returns {Content[]}
 */
function relativesTab(flame, func) {
  const { weights } = flame.view;
  if (!weights.functionTotal[func]) return [hint(whyNotSampled(flame.view))];
  const lists = RELATIONS.map(([title, find, nobody]) => {
    const sums = find(weights, func);
    const rows = relativeRows(
      flame,
      heaviestFirst(sums).map(([relative]) => relative),
      nobody,
      (relative) => {
        const weight = sums.get(relative);
        return [weight ? shareCell(weight, weights.functionTotal[func]) : recursiveCell()];
      },
    );
    return element("div", {}, table([">Share", title], rows));
  });
  return [element("div", { class: "pair" }, ...lists)];
}

function recursiveCell() {
  const title = "Only within the recursion. Each sample counts for the outermost caller and the innermost callee.";
  return element("td", { class: "number hint", title }, "recursive");
}
