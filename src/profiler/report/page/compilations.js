// A function's compilations, by tier and one by one.

const MOST_LISTED_BODIES = 500;

/**
 * @param {Model} model
 * @param {number} func
 * @param {number} body its own, or one that it was inlined into
 */
function bodyTitle(model, func, body) {
  const { firstBody, texts, columns } = model;
  const owner = model.bodyOwner[body];
  const parts = [`#${body - firstBody[owner] + 1}`, texts[columns.bodyTier[body]], formatBytes(columns.bodySize[body])];
  const title = parts.filter((it) => it).join(" · ");
  return owner === func ? title : `Inlined into ${shortName(model.name(owner))} ${title}`;
}

/**
 * @param {Model} model
 * @param {number} func
 */
function whyNotCompiled(model, func) {
  if (model.kind(func, false) === "native") return "This function comes from a binary, so no JIT compiled it.";
  if (model.nodesOf(func).some((node) => model.inlined[node]))
    return "The recording has no compilation of this function by itself. Assembly shows where it was inlined.";
  return "The recording has no compilation of this function.";
}

/**
 * @param {View} view
 * @param {ProfileHead} head
 * @param {number} func
 * @returns {Content[]}
 */
function compilationsTab(view, head, func) {
  const { model, weights } = view;
  if (!model.compilations(func)) return [hint(whyNoCode(model, func) || whyNotCompiled(model, func))];
  const { bodyTier, bodySize, bodyLoaded, bodyUnloaded, siteBody } = model.columns;
  const ownBodyOf = (/** @type {number} */ node) => (model.inlined[node] ? NONE : siteBody[model.site[node]]);
  const sums = weights.sumBy(weights.nodesOf(func), ownBodyOf);
  const selfOf = (/** @type {number} */ body) => sums.get(body)?.self ?? 0;
  const selfCell = (/** @type {number} */ self) => shareCell(self, weights.functionSelf[func]);
  const timeCell = (/** @type {number} */ time) => numberCell(time === NONE ? "" : formatTime(time * head.tick));

  const bodies = model.bodies(func);
  const tiers = [...new Set(bodies.map((body) => bodyTier[body]))].map((tier) => {
    const own = bodies.filter((body) => bodyTier[body] === tier);
    return tableRow(
      selfCell(sumOf(own.map(selfOf))),
      model.texts[tier] || "no tier",
      numberCell(formatCount(own.length)),
      numberCell(formatBytes(sumOf(own.map((body) => bodySize[body])))),
    );
  });
  if (selfOf(NONE))
    tiers.push(tableRow(selfCell(selfOf(NONE)), element("td", { colspan: "3" }, "inlined into other functions")));

  const listed = [...bodies]
    .sort((a, b) => selfOf(b) - selfOf(a))
    .slice(0, MOST_LISTED_BODIES)
    .sort((a, b) => a - b);
  const rows = listed.map((body) => {
    const show = () => view.change({ func, body, tab: "assembly" });
    const link = element("td", {}, button({ class: "link" }, show, bodyTitle(model, func, body)));
    return tableRow(selfCell(selfOf(body)), link, timeCell(bodyLoaded[body]), timeCell(bodyUnloaded[body]));
  });
  return [
    table([">Self", "Tier", ">Compiled", ">Code"], tiers),
    table([">Self", "Compilation", ">Loaded", ">Unloaded"], rows),
    listed.length < bodies.length ? hint(`These are the ${listed.length} with most samples.`) : "",
  ];
}
