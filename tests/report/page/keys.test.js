"use strict";
// The keys do what their list says, wherever the focus is.
const { assert, pageTest, open, press, click, clickRow, text, chosen, address, boxes } = require("./support.js");

const fieldsOf = async (page) => [...new URLSearchParams((await address(page)).slice(1)).keys()].join();
const focused = (page) => page.evaluate(() => document.activeElement.id);

pageTest("Esc undoes one thing at a time, from any panel", null, async (page) => {
  await open(page, "demo.html", "#range=0-0.5&threads=0&search=w&expand=1&zoom=1");
  for (const [panel, left] of [
    ["#timeline", "range,threads,expand,zoom,data"],
    ["#invert", "range,threads,expand,data"],
    ["#flame-view", "threads,expand,data"],
    ["#theme", "expand"],
    ["#flame-view", ""],
  ]) {
    await press(page, panel, "Escape");
    assert.equal(await fieldsOf(page), left);
  }
  await press(page, "#list", "+", "/", "w", "Escape");
  assert.doesNotMatch(await fieldsOf(page), /search/);
  assert.equal(await focused(page), "flame-view");
  await press(page, "#details", "Escape");
  assert.doesNotMatch(await fieldsOf(page), /range/);
});

pageTest("Enter zooms from the graph, the table and the details, and presses a button", "demo.html", async (page) => {
  await press(page, "#flame-view", "ArrowDown", "ArrowRight", "Enter");
  assert.deepEqual(await boxes(page), ["all", "parse", "parse", "parse"]);
  for (const panel of ["#list", "#details"]) {
    await click(page, "#reset-zoom");
    await clickRow(page, "square");
    await press(page, panel, "Enter");
    assert.deepEqual(await boxes(page), ["all", "main", "work", "square"]);
  }
  await press(page, "#column-total button", "Enter");
  assert.match(await address(page), /sort=total/);
});

pageTest("no key acts behind the dialog, or while typing", "demo.html", async (page) => {
  await press(page, "#flame-view", "+");
  const before = await address(page);
  await press(page, "#flame-view", "?");
  assert.match(await text(page, "#keys"), /1 to 5/);
  await press(page, "#keys button", "i", "n", "f", "t", "2", "+", "/", "Escape");
  assert.equal(await text(page, "#keys"), "");
  assert.equal(await address(page), before);
  await press(page, "#search", "i", "n", "f", "t", "2", "+");
  assert.equal(await fieldsOf(page), "range,search,data");
});

pageTest("the arrow keys move among the tabs, which are one stop for Tab", "demo.html", async (page) => {
  for (const [key, tab] of [
    ["ArrowRight", "assembly"],
    ["End", "counts"],
    ["ArrowRight", "source"],
    ["ArrowLeft", "counts"],
    ["Home", "source"],
  ]) {
    await press(page, '#tabs [aria-selected="true"]', key);
    assert.equal(await focused(page), `tab-${tab}`);
    assert.equal(await page.$eval('#tabs [aria-selected="true"]', (it) => it.id), `tab-${tab}`);
  }
  await press(page, "#tab-source", "Tab");
  assert.equal(await focused(page), "details");
  assert.equal(await chosen(page), "square");
});
