"use strict";
// Names and rows can be read on every size of screen.
const { assert, pageTest, resize, text, functions, boxes } = require("./support.js");

const SCREENS = [
  [1440, 960],
  [1366, 650],
  [960, 650],
  [700, 900],
  [390, 800],
];

/** The text of the cells, other than places, that the browser had to cut. */
function clippedCells(page) {
  const clipped = (all) => all.filter((it) => it.scrollWidth > it.clientWidth).map((it) => it.textContent);
  return page.$$eval('#list-rows [role="gridcell"]:not(.split), #list-head > *', clipped);
}

function rowsOnFirstScreen(page) {
  const count = (all) => {
    const end = Math.min(innerHeight, document.getElementById("list").getBoundingClientRect().bottom);
    return all.filter((it) => it.getBoundingClientRect().bottom <= end).length;
  };
  return page.$$eval("#list-rows > *", count);
}

for (const file of ["names.html", "names-diff.html"]) {
  pageTest(`the table of ${file} has whole names on any screen`, file, async (page) => {
    for (const [width, height] of SCREENS) {
      await resize(page, width, height);
      const size = `${width}x${height}`;
      const table = (await functions(page)).join("\n");
      assert.match(table, /\|countPrimesBelowLimit(\||$)/m, size);
      assert.match(table, /[|.]renderLineItems(\||$)/m, size);
      assert.match(table, /\$Builder\.build(\||$)/m, size);
      assert.match(table, /\|Map::operator==(\||$)/m, size);
      assert.match(table, /\|\(anonymous\)[| ]jobs\.js:7/, size);
      assert.doesNotMatch(table, /com\.example/, size);
      assert.deepEqual(await clippedCells(page), [], size);
      assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), size);
      if (width >= 700) assert.ok((await rowsOnFirstScreen(page)) >= 5, size);
    }
  });
}

pageTest("a laptop's first screen has rows even below a note and several lanes", "demo.html", async (page) => {
  await resize(page, 1366, 650);
  assert.equal(await rowsOnFirstScreen(page), 4);
  assert.equal(await page.evaluate(() => document.documentElement.scrollHeight), 650);
  assert.match(await text(page, "#details"), /return x \* x/);
});

pageTest("a box that is too narrow for a Java name keeps the method", "names.html", async (page) => {
  await resize(page, 960, 650);
  const labels = await boxes(page);
  assert.deepEqual(labels.slice(1, 3), ["InvoiceRenderer.renderLineItems", "countPrimesBelowLimit"]);
  assert.match(labels[3], /jobs\.js:7$/);
  assert.match(labels[4], /^(….*\.)?build$/);
});

pageTest("the details of a diff keep their names in a narrow panel", "calls-diff.html", async (page) => {
  for (const [width, height] of SCREENS) {
    await resize(page, width, height);
    const isWhole = (all) => all.length > 0 && all.every((it) => it.scrollWidth <= it.clientWidth);
    assert.ok(await page.$$eval("#details, #details .name > span", isWhole), `${width}x${height}`);
  }
});
