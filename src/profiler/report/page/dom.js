"use strict";
// Small helpers for the document. Names from the profiled program only ever become text nodes.

/** @typedef {Node | string} Content */

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {string} tag
 * @param {Record<string, string>} attributes
 * @param {Content[]} children
 */
function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

/**
 * @param {Record<string, string>} attributes
 * @param {() => void} action
 * @param {Content[]} children
 */
function button(attributes, action, ...children) {
  const made = element("button", { type: "button", ...attributes }, ...children);
  made.addEventListener("click", action);
  return made;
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
 * Shows an element with some text, or hides it if there is none.
 * @param {string} id
 * @param {string} text
 */
function showText(id, text) {
  Object.assign(byId(id), { textContent: text, hidden: !text });
}

/** @param {unknown} error */
function showFailure(error) {
  showText("status", `This page cannot be shown: ${error}`);
  throw error;
}

/** @param {string} kind a class of theme.css */
function swatch(kind) {
  return element("span", { class: `swatch ${kind}` });
}

/** Reads the theme's variables by name, each once. */
function readTheme() {
  const style = getComputedStyle(document.documentElement);
  /** @type {Record<string, string>} */
  const known = {};
  return (/** @type {string} */ name) => (known[name] ??= style.getPropertyValue(`--${name}`));
}

/**
 * Sizes and clears a canvas, for drawing in CSS pixels.
 * @param {HTMLCanvasElement} canvas
 * @param {number} height
 */
function freshContext(canvas, height) {
  canvas.style.height = `${height}px`;
  canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.scale(devicePixelRatio, devicePixelRatio);
  context.textBaseline = "middle";
  return context;
}

/**
 * @param {MouseEvent} event
 * @param {string[]} lines none to hide it
 */
function showTooltip(event, lines) {
  const offset = 14;
  const tooltip = byId("tooltip");
  tooltip.hidden = lines.length === 0;
  tooltip.replaceChildren(...lines.map((line) => element("div", {}, line)));
  tooltip.style.left = "0";
  tooltip.style.left = `${clamp(event.clientX + offset, 0, innerWidth - tooltip.offsetWidth - offset)}px`;
  tooltip.style.top = `${clamp(event.clientY + offset, 0, innerHeight - tooltip.offsetHeight)}px`;
}

/**
 * @param {number} value
 * @param {number} least
 * @param {number} most
 */
function clamp(value, least, most) {
  return Math.max(least, Math.min(most, value));
}

/**
 * A table whose heading is a list of titles. A title that starts with ">" is that of a column of numbers.
 * @param {string[]} titles
 * @param {HTMLElement[]} rows
 */
function table(titles, rows) {
  const heads = titles.map((title) =>
    title.startsWith(">") ? element("th", { class: "number" }, title.slice(1)) : element("th", {}, title),
  );
  const body = element("tbody");
  for (const row of rows) body.append(row);
  return element("table", {}, element("thead", {}, element("tr", {}, ...heads)), body);
}

/** @param {Content[]} cells anything but an element gets a plain cell */
function tableRow(...cells) {
  return element("tr", {}, ...cells.map((cell) => (typeof cell === "string" ? element("td", {}, cell) : cell)));
}

/** @param {string} text */
function numberCell(text) {
  return element("td", { class: "number" }, text);
}

/**
 * A cell that is tinted by its share; empty for 0.
 * @param {string} text
 * @param {number} fraction
 */
function heatCell(text, fraction, tag = "td") {
  return element(tag, { class: "number share", style: `--share: ${fraction || 0}` }, fraction ? text : "");
}

/**
 * @param {number} part
 * @param {number} whole
 */
function shareCell(part, whole, tag = "td") {
  return heatCell(formatShare(part, whole), part / whole, tag);
}
