"use strict";
// Names and paths from a profiled program stay text.
const { readFileSync } = require("fs");
const { assert, pageTest, press, search, text, chosen } = require("./support.js");

const NAMES = JSON.parse(readFileSync("names.json", "utf8"));

for (const file of ["hostile.html", "hostile-diff.html"]) {
  pageTest(`the names in ${file} stay text`, file, async (page) => {
    const seen = [];
    await press(page, "#list", "Home");
    for (let row = 0; row < NAMES.length; row++) {
      seen.push(await chosen(page));
      await press(page, "#list", "1", "2", "3", "4", "ArrowDown");
    }
    assert.deepEqual(seen.sort(), [...NAMES].sort());
    await search(page, "<img x");
    assert.match(await text(page, "#list-rows"), /<img/);
    assert.equal(await page.$("img"), null);
    assert.match(await page.title(), /^<\/script>/);
  });
}
