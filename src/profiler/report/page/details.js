// The panel for the chosen function: its name, its figures and its tabs.

/**
 * @typedef {object} Tab
 * @property {string} id in the address
 * @property {string} title
 * @property {() => boolean} [isOffered]
 * @property {(func: number) => Content[]} content a menu in it goes above the part that scrolls
 */

/**
 * @typedef {object} DetailsStyle
 * @property {Tab[]} tabs
 * @property {(func: number) => string[]} facts
 * @property {(func: number) => string} usualTab until the reader picks one
 */

class Details {
  /**
   * @param {View} view
   * @param {DetailsStyle} style
   */
  constructor(view, style) {
    this.view = view;
    this.style = style;
    this.buttons = new Map(
      style.tabs.map((tab) => [
        tab,
        button({ id: `tab-${tab.id}`, role: "tab", "aria-controls": "details" }, () => this.#pick(tab), tab.title),
      ]),
    );
    byId("tabs").append(...this.buttons.values());
    this.#listenToKeys();
    view.watch(["weights", "chosen", "tab", "body"], () => this.draw());
  }

  get #offered() {
    return this.style.tabs.filter((tab) => tab.isOffered?.() ?? true);
  }

  get #current() {
    const { state, chosen } = this.view;
    const named = (/** @type {string} */ id) => this.#offered.find((tab) => tab.id === id);
    return named(state.tab) ?? named(chosen === NONE ? "" : this.style.usualTab(chosen)) ?? this.#offered[0];
  }

  #listenToKeys() {
    const moveTo = (/** @type {number} */ index) => {
      this.#pick(this.#offered.at(index % this.#offered.length), "tab");
      this.buttons.get(this.#current)?.focus();
    };
    onKeys(byId("tabs"), {
      ArrowLeft: () => moveTo(this.#offered.indexOf(this.#current) - 1),
      ArrowRight: () => moveTo(this.#offered.indexOf(this.#current) + 1),
      Home: () => moveTo(0),
      End: () => moveTo(-1),
    });
    const numbers = this.style.tabs.map((_, i) => [i + 1, () => this.#pick(this.#offered[i])]);
    onKeys(document.body, Object.fromEntries(numbers));
  }

  /** @param {Tab | undefined} tab */
  #pick(tab, gesture = "") {
    if (tab) this.view.change({ tab: tab.id }, gesture);
  }

  draw() {
    const { chosen, model, weights } = this.view;
    const current = this.#current;
    byId("tabs").hidden = chosen === NONE;
    byId("tab-count").textContent = String(this.#offered.length);
    for (const [tab, control] of this.buttons) {
      control.hidden = !this.#offered.includes(tab);
      control.ariaSelected = String(tab === current);
      control.tabIndex = tab === current ? 0 : -1;
    }
    byId("details").setAttribute("aria-labelledby", `tab-${current.id}`);
    if (chosen === NONE) {
      byId("details-name").replaceChildren("No function");
      byId("details-facts").replaceChildren();
      return this.#fill([hint(whyNoSamples(this.view) || "Choose one in the graph or the table.")]);
    }
    const name = model.name(chosen);
    byId("details-name").replaceChildren(...nameParts(weights, chosen, ""));
    byId("details-name").title = name;
    const facts = [...this.style.facts(chosen), baseName(model.place(chosen)), name === shortName(name) ? "" : name];
    const parts = facts.filter((fact) => fact).flatMap((fact) => [" · ", element("span", {}, fact)]);
    byId("details-facts").replaceChildren(...parts.slice(1));
    byId("details-facts").title = `${name}\n${model.place(chosen)}`;
    this.#fill(current.content(chosen));
  }

  /** @param {Content[]} content */
  #fill(content) {
    const [panel, holder] = [byId("details"), byId("details-menu")];
    const [panelHadFocus, menuHadFocus] = [panel, holder].map((it) => it.contains(document.activeElement));
    const menu = content.find((it) => it instanceof HTMLSelectElement);
    holder.replaceChildren(...(menu ? [menu] : []));
    panel.replaceChildren(...content.filter((it) => it !== menu));
    if (panelHadFocus || menuHadFocus) (menuHadFocus && menu ? menu : panel).focus({ preventScroll: true });
    panel.scrollTo(0, 0);
    const hottest = panel.querySelector(".hottest")?.getBoundingClientRect();
    const { top, bottom } = panel.getBoundingClientRect();
    if (hottest && hottest.bottom + hottest.height > bottom) panel.scrollTop = hottest.top - (top + bottom) / 2;
  }
}
