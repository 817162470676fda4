// The sortable table of functions. Only the rows in sight are in the document.

const ROW_HEIGHT = 23;

class FunctionList {
  /**
   * @param {View} view
   * @param {Flame} flame
   * @param {ListColumn[]} columns sorted by the first to begin with
   * @param {() => Uint8Array | null} only marks the functions to list instead of those with samples
   */
  constructor(view, flame, columns, only = () => null) {
    this.view = view;
    this.flame = flame;
    this.allColumns = columns;
    this.only = only;
    this.scroller = byId("list");
    this.functions = new Int32Array(0);
    /** @type {[ListColumn, number][]} */
    this.columns = [];
    /** @type {Map<number, HTMLElement>} by index */
    this.rows = new Map();
    this.ruler = /** @type {CanvasRenderingContext2D} */ (document.createElement("canvas").getContext("2d"));
    this.ruler.font = `13px ${readTheme()("sans")}`;
    this.scroller.style.setProperty("--row-height", `${ROW_HEIGHT}px`);
    this.headings = new Map(columns.map((column) => [column, this.#heading(column)]));
    this.#listen();
    view.watch(["weights", "matches", "recompiled", "sort", "reverse"], () => this.#refresh());
    // What the page only suggests is not scrolled to: the table opens on its first rows.
    view.watch(["func", "chosen", "address"], () => this.#scrollTo(view.state.func));
  }

  get #offered() {
    return this.allColumns.filter((column) => column.isOffered?.() ?? true);
  }

  get #sorted() {
    return this.#offered.find(({ id }) => id === this.view.state.sort) ?? this.allColumns[0];
  }

  /** Figures start with the largest, and text with A. */
  get #isDescending() {
    return !this.#sorted.growth !== this.view.state.reverse;
  }

  /** @param {ListColumn} column */
  #heading(column) {
    const sort = () =>
      this.view.change({
        sort: column === this.allColumns[0] ? "" : column.id,
        reverse: column === this.#sorted && !this.view.state.reverse,
      });
    const attributes = { id: `column-${column.id}`, role: "columnheader", class: column.growth ? "" : "number" };
    return element("div", attributes, button({}, sort, column.title));
  }

  #listen() {
    const { scroller } = this;
    scroller.addEventListener("scroll", () => this.#updateRows());
    new ResizeObserver(() => {
      this.#fitColumns();
      this.#draw();
    }).observe(scroller);
    byId("list-rows").addEventListener("click", (event) => {
      const index = Math.floor((event.clientY - byId("list-rows").getBoundingClientRect().top) / ROW_HEIGHT);
      if (index in this.functions) this.flame.show(this.functions[index]);
    });
    byId("list-rows").addEventListener("dblclick", () => this.flame.zoomToChosen());
    const move = (/** @type {number} */ rows) => {
      const index = clamp(this.functions.indexOf(this.view.chosen) + rows, 0, this.functions.length - 1);
      if (this.functions.length) this.flame.show(this.functions[index], "move");
    };
    const page = () => Math.max(1, Math.floor(scroller.clientHeight / ROW_HEIGHT) - 1);
    onKeys(scroller, {
      ArrowUp: () => move(-1),
      ArrowDown: () => move(1),
      PageUp: () => move(-page()),
      PageDown: () => move(page()),
      Home: () => move(-Infinity),
      End: () => move(Infinity),
    });
  }

  /** Lists and sorts the functions afresh. */
  #refresh() {
    const { view } = this;
    const { model, matches } = view;
    const only = this.only();
    const listed = [];
    for (let func = 0; func < model.cutShort; func++)
      if ((!matches || matches[func]) && (only ? only[func] : view.hasSamples(func))) listed.push(func);
    this.functions = this.#sort(listed);
    showText("list-empty", listed.length ? "" : whyNoFunctions(view, only !== null));
    byId("list-count").textContent = formatCount(listed.length);
    byId("list-rows").style.height = `${listed.length * ROW_HEIGHT}px`;
    this.scroller.ariaRowCount = String(listed.length + 1);
    this.scroller.scrollTop = 0;
    this.#fitColumns();
    this.#draw();
  }

  /**
   * Equals, such as all that have no self time, come in the order of their total time.
   * @param {number[]} functions
   */
  #sort(functions) {
    const { key } = this.#sorted;
    const { functionTotal } = this.view.sides[this.view.sides.length - 1];
    const { length } = functionTotal;
    const keys = this.#sorted.growth ? new Array(length).fill("") : new Float64Array(length);
    for (const func of functions) keys[func] = key(func);
    const direction = this.#isDescending ? -1 : 1;
    return Int32Array.from(
      functions.sort((a, b) =>
        keys[a] === keys[b] ? functionTotal[b] - functionTotal[a] : keys[a] > keys[b] ? direction : -direction,
      ),
    );
  }

  #fitColumns() {
    this.columns = fitColumns(this.#offered, this.#sorted, this.scroller.clientWidth - CELL_PADDING);
    this.scroller.style.setProperty("--columns", this.columns.map(([, width]) => `${width}px`).join(" "));
    // Headings are hidden and not removed, so that the one with the focus keeps it.
    if (!byId("list-head").firstChild) byId("list-head").append(...this.headings.values());
    for (const [column, heading] of this.headings) {
      heading.hidden = !this.columns.some(([shown]) => shown === column);
      heading.ariaSort = column !== this.#sorted ? null : this.#isDescending ? "descending" : "ascending";
    }
  }

  /** @param {number} func */
  #scrollTo(func) {
    const { scroller } = this;
    const top = this.functions.indexOf(func) * ROW_HEIGHT;
    if (top >= 0) scroller.scrollTop = clamp(scroller.scrollTop, top + 2 * ROW_HEIGHT - scroller.clientHeight, top);
    for (const [index, row] of this.rows) row.ariaSelected = String(this.functions[index] === this.view.chosen);
    this.#updateRows();
  }

  #draw() {
    for (const row of this.rows.values()) row.remove();
    this.rows.clear();
    this.#updateRows();
  }

  /** A row that stays in sight is not made anew, because that would lose a click that had begun on it. */
  #updateRows() {
    const { scroller, rows, functions } = this;
    const first = Math.floor(scroller.scrollTop / ROW_HEIGHT);
    const end = Math.min(functions.length, first + Math.ceil(scroller.clientHeight / ROW_HEIGHT) + 1);
    for (const [index, row] of rows) {
      if (index >= first && index < end) continue;
      row.remove();
      rows.delete(index);
    }
    for (let index = end - 1; index >= first; index--) {
      if (rows.has(index)) continue;
      const row = this.#row(functions[index], index);
      byId("list-rows").insertBefore(row, rows.get(index + 1) ?? null);
      rows.set(index, row);
    }
    const chosenRow = [...rows.values()].find((row) => row.ariaSelected === "true");
    if (chosenRow) scroller.setAttribute("aria-activedescendant", chosenRow.id);
    else scroller.removeAttribute("aria-activedescendant");
  }

  /**
   * @param {number} func
   * @param {number} index
   */
  #row(func, index) {
    const { model } = this.view;
    const hasPlace = this.columns.some(([{ id }]) => id === "where");
    const fit = (/** @type {number} */ room) =>
      hasPlace ? fitName(this.ruler, model.name(func), room) : fitFunction(this.ruler, model, func, room);
    const cells = this.columns.map(([column, width]) => {
      const cell = column.cell(func, (taken) => fit(width - CELL_PADDING - taken));
      return Object.assign(cell, { role: "gridcell" });
    });
    const row = element("div", { id: `function-${func}`, role: "row" }, ...cells);
    row.style.top = `${index * ROW_HEIGHT}px`;
    row.ariaRowIndex = String(index + 2);
    row.ariaSelected = String(func === this.view.chosen);
    return row;
  }
}
