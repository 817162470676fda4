// The panel for the chosen function.

const MOST_RELATIVES = 200;
const MOST_LISTED_BODIES = 500;

class Details {
  /**
   * @param {ProfileHead} head
   * @param {Weights} weights
   * @param {(func: number) => void} onChoose
   */
  constructor(head, weights, onChoose) {
    this.head = head;
    this.model = weights.model;
    this.weights = weights;
    this.onChoose = onChoose;
    this.func = NONE;
    /** The body whose code is shown; NONE for the hottest. */
    this.body = NONE;
    /** @type {Record<string, () => Content[]>} */
    this.views = {
      Source: () => sourceView(head, this.weights, this.func),
      Assembly: () => this.#assembly(),
      "Callers and callees": () => this.#calls(),
      Compilations: () => this.#compilations(),
      ...(Object.keys(head.counts).length ? { Counts: () => this.#counts() } : {}),
    };
    this.titles = Object.keys(this.views);
    this.tab = this.titles[0];
    /** Until the reader picks a tab, a function without source lines opens on its machine code, if it has any. */
    this.tabWasPicked = false;
    this.tabs = this.titles.map((title) => button({ role: "tab" }, () => this.#pick(title), title));
    byId("tabs").append(...this.tabs);
    onKeys(document.body, Object.fromEntries(this.titles.map((title, i) => [i + 1, () => this.#pick(title)])));
  }

  /** @param {Weights} weights */
  setWeights(weights) {
    this.weights = weights;
    this.#draw();
  }

  /** @param {number} func */
  setChosen(func) {
    this.func = func;
    this.body = NONE;
    const hasLines = this.model.nodesOf(func).some((node) => this.model.columns.frameLine[this.model.frame[node]]);
    const otherwise = this.model.codeSize(func) ? "Assembly" : "Callers and callees";
    if (!this.tabWasPicked) this.tab = hasLines ? "Source" : otherwise;
    this.#draw();
  }

  /** @param {string} title */
  #pick(title) {
    this.tab = title;
    this.tabWasPicked = true;
    this.#draw();
  }

  /** @param {number} body */
  #showBody(body) {
    this.body = body;
    this.#pick("Assembly");
  }

  #draw() {
    const { func, model, weights } = this;
    if (func === NONE) return;
    const name = byId("details-name");
    name.replaceChildren(swatch(weights.kind(func)), model.name(func));
    name.title = model.name(func);
    const self = weights.functionSelf[func];
    const facts = [
      `Self ${formatShare(self, weights.whole)} (${formatAmount(self, "sample")})`,
      `Total ${formatShare(weights.functionTotal[func], weights.whole)}`,
      baseName(model.place(func)),
    ];
    Object.assign(byId("details-facts"), { textContent: facts.join("  ·  "), title: model.place(func) });
    this.tabs.forEach((tab, i) => (tab.ariaSelected = String(this.titles[i] === this.tab)));
    const panel = byId("details");
    panel.replaceChildren(...this.views[this.tab]());
    const hottest = panel.querySelector(".hottest")?.getBoundingClientRect();
    panel.scrollBy(
      0,
      hottest ? hottest.top - panel.getBoundingClientRect().top - panel.clientHeight / 2 : -panel.scrollTop,
    );
  }

  /**
   * @param {string} title
   * @param {Map<number, Sum>} sums by function
   */
  #relatives(title, sums) {
    const whole = this.weights.functionTotal[this.func];
    const ranked = [...sums].sort(([, a], [, b]) => b.total - a.total);
    const rows = ranked.slice(0, MOST_RELATIVES).map(([func, { total }]) => {
      const name = [swatch(this.weights.kind(func)), shortName(this.model.name(func))];
      const link = button({ class: "link", title: this.model.name(func) }, () => this.onChoose(func), ...name);
      link.toggleAttribute("disabled", func === this.model.cutShort);
      return element("tr", {}, heatCell(formatShare(total, whole), total / whole), element("td", {}, link));
    });
    const rest = ranked.length - rows.length;
    if (rest || !rows.length) {
      rows.push(
        element(
          "tr",
          { class: "hint" },
          element("td"),
          element("td", {}, rest ? `${formatCount(rest)} more` : "none"),
        ),
      );
    }
    return element("div", {}, table([">Share", title], rows));
  }

  #calls() {
    const { parent, end, func } = this.model;
    const nodes = this.model.nodesOf(this.func);
    const called = [];
    for (const node of nodes) for (let child = node + 1; child < end[node]; child = end[child]) called.push(child);
    const callers = this.weights.sumBy(
      nodes.filter((node) => parent[node] !== NONE),
      (node) => func[parent[node]],
    );
    const callees = this.weights.sumBy(
      called.sort((a, b) => a - b),
      (node) => func[node],
    );
    return [
      element("div", { class: "pair" }, this.#relatives("Called by", callers), this.#relatives("Calls", callees)),
    ];
  }

  /** The function's samples in each body, whether its own or one that it was inlined into. */
  #sumsByBody() {
    const { siteBody } = this.model.columns;
    const sums = this.weights.sumBy(this.model.nodesOf(this.func), (node) => siteBody[this.model.site[node]]);
    sums.delete(NONE);
    return sums;
  }

  /** @param {number} body */
  #bodyTitle(body) {
    const { firstBody, texts, columns } = this.model;
    const owner = this.model.bodyOwner[body];
    const parts = [
      `#${body - firstBody[owner] + 1}`,
      texts[columns.bodyTier[body]],
      formatBytes(columns.bodySize[body]),
    ];
    const title = parts.filter((it) => it).join(" · ");
    return owner === this.func ? title : `Inlined into ${this.model.name(owner)} ${title}`;
  }

  #assembly() {
    const sums = this.#sumsByBody();
    const own = this.model.bodies(this.func);
    const body = this.body === NONE ? (hottestKey(sums) ?? own.at(-1)) : this.body;
    if (body === undefined) return [hint("The recording holds no machine code for this function.")];
    const choices = [...new Set([body, ...sums.keys(), ...own])].slice(0, MOST_LISTED_BODIES).sort((a, b) => a - b);
    const code = assemblyView(this.head, this.weights, body);
    if (choices.length === 1 && own.includes(body)) return code;
    const options = choices.map(
      (it) =>
        new Option(
          `${this.#bodyTitle(it)} · ${formatAmount(sums.get(it)?.self ?? 0, "sample")}`,
          "",
          false,
          it === body,
        ),
    );
    const menu = /** @type {HTMLSelectElement} */ (element("select", { "aria-label": "Compilation" }, ...options));
    menu.addEventListener("change", () => {
      this.#showBody(choices[menu.selectedIndex]);
      byId("details").querySelector("select")?.focus({ preventScroll: true });
    });
    return [menu, ...code];
  }

  #compilations() {
    const { model, weights, func } = this;
    if (!model.compilations(func)) return [hint("No JIT compiled this function by itself.")];
    const { bodyTier, bodySize, bodyLoaded, bodyUnloaded, siteBody } = model.columns;
    const sums = weights.sumBy(model.nodesOf(func), (node) =>
      model.inlined[node] ? NONE : siteBody[model.site[node]],
    );
    const selfOf = (/** @type {number} */ body) => sums.get(body)?.self ?? 0;
    const selfCell = (/** @type {number} */ self) =>
      heatCell(formatShare(self, weights.functionSelf[func]), self / weights.functionSelf[func]);
    const timeCell = (/** @type {number} */ time) =>
      numberCell(time === NONE ? "" : formatTime(time * this.head.tick));
    const tierName = (/** @type {number} */ tier) => model.texts[tier] || "no tier";

    const bodies = model.bodies(func);
    const tiers = [...new Set(bodies.map((body) => bodyTier[body]))].map((tier) => {
      const own = bodies.filter((body) => bodyTier[body] === tier);
      return element(
        "tr",
        {},
        selfCell(sumOf(own.map(selfOf))),
        element("td", {}, tierName(tier)),
        numberCell(formatCount(own.length)),
        numberCell(formatBytes(sumOf(own.map((body) => bodySize[body])))),
      );
    });
    if (selfOf(NONE))
      tiers.push(
        element("tr", {}, selfCell(selfOf(NONE)), element("td", { colspan: "3" }, "inlined into other functions")),
      );

    const listed = [...bodies]
      .sort((a, b) => selfOf(b) - selfOf(a))
      .slice(0, MOST_LISTED_BODIES)
      .sort((a, b) => a - b);
    const rows = listed.map((body) =>
      element(
        "tr",
        {},
        selfCell(selfOf(body)),
        element(
          "td",
          {},
          button({ class: "link" }, () => this.#showBody(body), this.#bodyTitle(body)),
        ),
        timeCell(bodyLoaded[body]),
        timeCell(bodyUnloaded[body]),
      ),
    );
    return [
      table([">Self", "Tier", ">Compiled", ">Code"], tiers),
      table([">Self", "Compilation", ">Loaded", ">Unloaded"], rows),
      listed.length < bodies.length ? hint(`These are the ${listed.length} with most samples.`) : "",
    ];
  }

  #counts() {
    const counts = this.head.counts[this.func];
    if (!counts) return [hint("The instrumentation profile has no record that is surely this function's.")];
    const values = (/** @type {string} */ title, /** @type {TopValues} */ { top, total }) => {
      const rows = top.map(({ value, count }) =>
        element(
          "tr",
          {},
          heatCell(formatShare(count, total), count / total),
          numberCell(formatCount(count)),
          element("td", {}, value),
        ),
      );
      return rows.length ? table([">Share", ">Count", title], rows) : "";
    };
    return [
      counts.entries === undefined
        ? hint("The profile has no entry counts.")
        : element("p", {}, `Entered ${formatAmount(counts.entries, "time")}.`),
      values("Target of indirect calls", counts.call_targets),
      values("Bytes copied, set or compared", counts.sizes),
    ];
  }
}
