// The columns of the table of functions, and which of them a width has room for.

/** Left and right together, as in tables.css. */
const CELL_PADDING = 12;
const SWATCH_PIXELS = 15;
/** The rank from which on columns are minor. */
const MINOR_RANK = 4;

/**
 * @typedef {object} ListColumn
 * @property {string} id in the address
 * @property {string} title
 * @property {number} width the least, in pixels
 * @property {number} [goodWidth] what it gets before any of the minor columns is shown
 * @property {number} [growth] its part of the room that is left over; only text has one
 * @property {number} rank the highest are the first to go in a narrow table, and 0 always stays
 * @property {() => boolean} [isOffered]
 * @property {(func: number) => number | string} key what it is sorted by
 * @property {(func: number, fit: (taken: number) => string) => HTMLElement} cell `fit` gives as much of the name
 *   as the cell has room for beside so many pixels
 */

/**
 * @param {Pick<ListColumn, "id" | "title" | "width" | "rank">} column
 * @param {(func: number) => number} key
 * @param {(value: number) => string} format
 * @returns {ListColumn}
 */
function numberColumn(column, key, format) {
  return { ...column, key, cell: (func) => element("div", { class: "number" }, key(func) ? format(key(func)) : "") };
}

/**
 * @param {View} view
 * @returns {ListColumn}
 */
function nameColumn(view) {
  const { model } = view;
  return {
    id: "name",
    title: "Function",
    width: 200,
    goodWidth: 230,
    growth: 3,
    rank: 0,
    key: (func) => shortName(model.name(func)).toLowerCase(),
    cell: (func, fit) =>
      element("div", { title: model.name(func) }, swatch(view.weights.kind(func)), fit(SWATCH_PIXELS)),
  };
}

/**
 * @param {Model} model
 * @param {number} rank
 * @returns {ListColumn}
 */
function placeColumn(model, rank) {
  const cell = (/** @type {number} */ func) => {
    const [, file, line] = /^(.*?)((?::\d+)*)$/s.exec(baseName(model.place(func))) ?? [];
    return element("div", { class: "hint split", title: model.place(func) }, element("span", {}, file), line);
  };
  const key = (/** @type {number} */ func) => baseName(model.place(func));
  return { id: "where", title: "Where", width: 112, goodWidth: 130, growth: 2, rank, key, cell };
}

/**
 * The columns that fit, each with its width. Names come before figures that the details have too.
 * @param {ListColumn[]} columns
 * @param {ListColumn} sorted which always stays
 * @param {number} room
 * @returns {[ListColumn, number][]}
 */
function fitColumns(columns, sorted, room) {
  const upTo = (/** @type {number} */ rank) => columns.filter((it) => it.rank <= rank || it === sorted);
  const needs = (/** @type {number} */ rank) =>
    sumOf(upTo(rank).map(({ width, goodWidth = width }) => (rank < MINOR_RANK ? width : goodWidth)));
  const shown = upTo(Math.max(0, ...columns.map(({ rank }) => rank).filter((rank) => needs(rank) <= room)));
  const step = (room - sumOf(shown.map(({ width }) => width))) / sumOf(shown.map(({ growth = 0 }) => growth));
  return shown.map((column) => [column, Math.floor(column.width + step * (column.growth ?? 0))]);
}
