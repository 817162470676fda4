"use strict";
// What the tests of the page do to it, and how they read it.
const assert = require("assert/strict");
const { after, before, test } = require("node:test");
const { DESKTOP, launch, open, settle } = require("../browser.js");

const BOX_HEIGHT = 19;

let session;

function startBrowser(command) {
  before(async () => (session = await launch(command)));
  after(() => session.browser.close());
}

/** `steps` get the tab at a desktop's size. */
function browserTest(title, steps) {
  test(title, async () => {
    if (session.page.viewport()?.width !== DESKTOP.width) await session.page.setViewport(DESKTOP);
    await steps(session.page);
  });
}

/** Opens a file first, if one is named. The page must have no error, and ask for no other file. */
function pageTest(title, file, steps) {
  browserTest(title, async (page) => {
    session.faults.length = 0;
    if (file) await open(page, file);
    await steps(page);
    assert.deepEqual(session.faults, []);
  });
}

async function resize(page, width, height) {
  await page.setViewport({ width, height });
  await page.waitForFunction((...size) => String([innerWidth, innerHeight]) === String(size), {}, width, height);
  await settle(page);
}

/** The text of each row, with its cells joined by a bar. */
function rows(page, selector) {
  const read = (selector) =>
    [...document.querySelectorAll(selector)].map((row) =>
      [...row.children].map((cell) => cell.textContent.trim().replace(/\s+/g, " ")).join("|"),
    );
  return page.evaluate(read, selector);
}

/** What an element shows; "" if it is hidden. */
function text(page, selector) {
  const read = (selector) => {
    const found = document.querySelector(selector);
    return found.checkVisibility() ? found.innerText.trim().replace(/\s+/g, " ") : "";
  };
  return page.evaluate(read, selector);
}

const functions = (page) => rows(page, "#list-rows > *");
const details = (page) => rows(page, "#details tbody tr");
const status = (page) => text(page, "#flame-status");
const chosen = (page) => page.evaluate(() => document.getElementById("details-name").textContent);
const address = (page) => page.evaluate(() => location.hash);
const bounds = (page, selector) =>
  page.evaluate((selector) => document.querySelector(selector).getBoundingClientRect().toJSON(), selector);

async function press(page, selector, ...keys) {
  await page.evaluate((selector) => document.querySelector(selector).focus(), selector);
  for (const key of keys) await page.keyboard.press(key);
  await settle(page);
}

/** Clicks the first element that matches, and has the text if one is given. It may be drawn anew meanwhile. */
async function click(page, selector, wanted = null) {
  const middle = (selector, wanted) => {
    const found = [...document.querySelectorAll(selector)].find((it) => !wanted || it.textContent.trim() === wanted);
    if (!found?.checkVisibility()) throw new Error(`there is no ${selector} ${wanted ?? ""}`);
    found.scrollIntoView({ block: "nearest" });
    const { x, y, width, height } = found.getBoundingClientRect();
    return [Math.round(x + width / 2), Math.round(y + height / 2)];
  };
  await page.mouse.click(...(await page.evaluate(middle, selector, wanted)));
  await settle(page);
}

/** Only the rows in sight exist, so this scrolls through the table to find one. */
async function clickRow(page, name) {
  const scrollTo = (name) => {
    const list = document.getElementById("list");
    const isThere = () => [...list.querySelectorAll('[role="gridcell"]')].some((it) => it.textContent === name);
    for (let top = 0; !isThere() && top < list.scrollHeight; top += list.clientHeight / 2) {
      list.scrollTop = top;
      list.dispatchEvent(new Event("scroll"));
    }
  };
  await page.evaluate(scrollTo, name);
  await click(page, '#list-rows [role="gridcell"]', name);
}

async function search(page, words) {
  await press(page, "#flame-view", "/", "Backspace");
  await page.keyboard.type(words);
  await settle(page);
}

async function clickBox(page, fraction, depth) {
  const { x, y, width } = await bounds(page, "#flame");
  await page.mouse.click(Math.round(x + width * fraction), Math.round(y + (depth + 0.5) * BOX_HEIGHT));
  await settle(page);
}

/** The colour of a box, in red, green and blue, at a fraction of the graph's width. */
function colourAt(page, fraction, depth) {
  const read = (canvas, x, y) => [...canvas.getContext("2d").getImageData(canvas.width * x, y, 1, 1).data.slice(0, 3)];
  return page.$eval("#flame", read, fraction, depth * BOX_HEIGHT + 3);
}

const strongest = (colour) => ["red", "green", "blue"][colour.indexOf(Math.max(...colour))];

/** Has the canvases drawn again, and gives each label in sight with its colour and the one behind it. */
function drawnLabels(page) {
  return page.evaluate(() => {
    const { prototype } = CanvasRenderingContext2D;
    const { fillText } = prototype;
    const labels = [];
    prototype.fillText = function (text, x, y) {
      const point = this.getTransform().transformPoint({ x, y });
      const behind = [...this.getImageData(point.x + 2, point.y, 1, 1).data];
      if (text && point.y > 0 && point.y < this.canvas.height)
        labels.push({ canvas: this.canvas.id, text, colour: this.fillStyle, behind });
      fillText.call(this, text, x, y);
    };
    dispatchEvent(new Event("themechange"));
    prototype.fillText = fillText;
    return labels;
  });
}

/** The flame graph's labels that are in sight, row by row. */
async function boxes(page) {
  return (await drawnLabels(page)).filter(({ canvas }) => canvas === "flame").map(({ text }) => text);
}

module.exports = {
  ...{ assert, startBrowser, browserTest, pageTest, open, settle, resize },
  ...{ press, click, clickRow, clickBox, search },
  ...{ rows, text, functions, details, status, chosen, address, bounds, colourAt, strongest, drawnLabels, boxes },
};
