// The sortable table of functions. Only the rows in sight are in the document.

const ROW_HEIGHT = 23;

/**
 * @typedef {object} ListColumn
 * @property {string} title
 * @property {string} width a CSS grid track
 * @property {boolean} numeric
 * @property {(func: number) => number | string} key what it is sorted by
 * @property {(func: number) => HTMLElement} cell
 */

/**
 * @param {string} title
 * @param {number} pixels
 * @param {(func: number) => number} key
 * @param {(value: number) => string} format
 * @returns {ListColumn}
 */
function numberColumn(title, pixels, key, format) {
  const cell = (/** @type {number} */ func) =>
    element("div", { class: "number" }, key(func) ? format(key(func)) : "");
  return { title, width: `${pixels}px`, numeric: true, key, cell };
}

/**
 * @param {Model} model
 * @param {(func: number) => string} kindOf
 * @returns {ListColumn[]}
 */
function nameColumns(model, kindOf) {
  return [
    {
      title: "Function",
      width: "minmax(0, 2fr)",
      numeric: false,
      key: (func) => shortName(model.name(func)).toLowerCase(),
      cell: (func) =>
        element("div", { title: model.name(func) }, swatch(kindOf(func)), shortName(model.name(func))),
    },
    {
      title: "Where",
      width: "minmax(0, 1fr)",
      numeric: false,
      key: (func) => baseName(model.place(func)),
      cell: (func) => element("div", { class: "hint", title: model.place(func) }, baseName(model.place(func))),
    },
  ];
}

class FunctionList {
  /**
   * @param {Model} model
   * @param {ListColumn[]} columns sorted by the first to begin with
   * @param {(func: number) => boolean} isListed
   * @param {(func: number) => void} onChoose
   */
  constructor(model, columns, isListed, onChoose) {
    this.model = model;
    this.columns = columns;
    this.isListed = isListed;
    this.onChoose = onChoose;
    this.view = byId("list");
    /** @type {number[]} */
    this.functions = [];
    this.chosen = NONE;
    this.sortColumn = columns[0];
    this.descending = true;
    this.view.style.setProperty("--columns", columns.map(({ width }) => width).join(" "));
    this.view.style.setProperty("--row-height", `${ROW_HEIGHT}px`);
    this.headings = columns.map((column) =>
      element(
        "div",
        { role: "columnheader", class: column.numeric ? "number" : "" },
        button(
          {},
          () => this.sortBy(column, column === this.sortColumn ? !this.descending : column.numeric),
          column.title,
        ),
      ),
    );
    byId("list-head").replaceChildren(...this.headings);
    this.#listen();
    this.refresh();
  }

  #listen() {
    this.view.addEventListener("scroll", () => this.#draw());
    new ResizeObserver(() => this.#draw()).observe(this.view);
    const move = (/** @type {number} */ rows) => {
      const index = clamp(this.functions.indexOf(this.chosen) + rows, 0, this.functions.length - 1);
      if (this.functions.length) this.onChoose(this.functions[index]);
    };
    const page = () => Math.floor(this.view.clientHeight / ROW_HEIGHT) - 1;
    onKeys(this.view, {
      ArrowUp: () => move(-1),
      ArrowDown: () => move(1),
      PageUp: () => move(-page()),
      PageDown: () => move(page()),
      Home: () => move(-Infinity),
      End: () => move(Infinity),
    });
  }

  /**
   * @param {ListColumn} column
   * @param {boolean} descending
   */
  sortBy(column, descending) {
    this.sortColumn = column;
    this.descending = descending;
    this.refresh();
  }

  /** Lists and sorts the functions afresh. */
  refresh() {
    /** @type {(number | string)[]} */
    const keys = new Array(this.model.functionCount).fill(0);
    this.functions = [];
    for (let func = 0; func < this.model.cutShort; func++) {
      if (!this.isListed(func)) continue;
      this.functions.push(func);
      keys[func] = this.sortColumn.key(func);
    }
    const direction = this.descending ? -1 : 1;
    this.functions.sort((a, b) => direction * (Number(keys[a] > keys[b]) - Number(keys[a] < keys[b])));
    this.headings.forEach((heading, i) => {
      heading.ariaSort = this.columns[i] !== this.sortColumn ? null : this.descending ? "descending" : "ascending";
    });
    byId("list-count").textContent = formatCount(this.functions.length);
    byId("list-rows").style.height = `${this.functions.length * ROW_HEIGHT}px`;
    this.view.ariaRowCount = String(this.functions.length + 1);
    this.view.scrollTop = 0;
    this.#draw();
  }

  /** @param {number} func */
  setChosen(func) {
    this.chosen = func;
    const top = this.functions.indexOf(func) * ROW_HEIGHT;
    if (top >= 0)
      this.view.scrollTop = clamp(this.view.scrollTop, top + 2 * ROW_HEIGHT - this.view.clientHeight, top);
    this.view.setAttribute("aria-activedescendant", `function-${func}`);
    this.#draw();
  }

  #draw() {
    const first = Math.floor(this.view.scrollTop / ROW_HEIGHT);
    const shown = this.functions.slice(first, first + Math.ceil(this.view.clientHeight / ROW_HEIGHT) + 1);
    byId("list-rows").replaceChildren(...shown.map((func, i) => this.#row(func, first + i)));
  }

  /**
   * @param {number} func
   * @param {number} index
   */
  #row(func, index) {
    const cells = this.columns.map((column) => Object.assign(column.cell(func), { role: "gridcell" }));
    const row = element(
      "div",
      { id: `function-${func}`, role: "row", style: `top: ${index * ROW_HEIGHT}px` },
      ...cells,
    );
    row.ariaRowIndex = String(index + 2);
    row.ariaSelected = String(func === this.chosen);
    row.addEventListener("click", () => this.onChoose(func));
    return row;
  }
}
