"use strict";
// The panel for the chosen function.
const { assert, pageTest, press, click, clickRow } = require("./support.js");
const { rows, text, details, chosen, bounds } = require("./support.js");

pageTest("a function has source, assembly, relatives, compilations and counts", "demo.html", async (page) => {
  await clickRow(page, "work");
  assert.ok((await details(page)).includes("|40|7|secret += square(secret);"));
  await press(page, "#list", "2");
  await press(page, "#details-menu select", "ArrowDown");
  assert.deepEqual((await details(page)).slice(2, 6), [
    "|app.js:11 (inlined square) return x * x;",
    "40|40|+0x2|imul eax, eax",
    "|app.js:8 parse();",
    "|8|+0x5|call 0x1000 <parse>",
  ]);
  await press(page, "#list", "4");
  assert.deepEqual((await details(page)).slice(0, 2), ["57.1%|baseline|1|3 B", "42.9%|optimised|1|12 B"]);
  await press(page, "#list", "5");
  assert.deepEqual(await details(page), ["90.0%|90|parse", "10.0%|10|square", "75.0%|6|17-31", "25.0%|2|8"]);
  await press(page, "#list", "3");
  assert.deepEqual(await details(page), ["100.0%|main", "48.2%|square", "42.2%|nothing: self time", "9.6%|parse"]);
  await click(page, "#details .link", "main");
  assert.equal(await chosen(page), "main");
});

pageTest("source can be left out", "no-source.html", async (page) => {
  assert.match(await text(page, "#details"), /Source text was left out/);
  assert.deepEqual(await details(page), ["40|40|11|"]);
});

pageTest("samples without a line have a row, and such a function its source", "lineless.html", async (page) => {
  const sampled = async () => (await details(page)).filter((row) => !row.startsWith("|"));
  assert.match(await text(page, "#details-facts"), /\(50 samples\)/);
  assert.deepEqual(await sampled(), ["30|30||no line", "20|20|7|secret += square(secret);"]);
  await clickRow(page, "main");
  const main = ["||1|function main() {", "||2|parse();", "||3|work();", "||4|}"];
  assert.deepEqual(await details(page), ["10|10||no line", ...main]);
  await clickRow(page, "square");
  assert.deepEqual((await details(page)).slice(0, 2), ["3|3||no line", "||10|function square(x) {"]);
  await clickRow(page, "unread");
  assert.match(await text(page, "#details"), /could not be checked.* const unread/);
  await clickRow(page, "nowhere");
  await click(page, "#tab-source");
  assert.match(await text(page, "#details"), /does not say which source file/);
  assert.deepEqual(await details(page), ["5|5||no line"]);
});

pageTest("an inlined function's assembly is at its own instruction, below the menu", "inlined.html", async (page) => {
  await click(page, "#tab-assembly");
  assert.deepEqual(await rows(page, "#details .hottest"), ["80|80|+0x5|nop"]);
  await clickRow(page, "inner");
  assert.deepEqual(await rows(page, "#details .hottest"), ["20|20|+0xcc|nop"]);
  assert.ok((await details(page)).includes("||+0x5|nop"));
  const [menu, panel, hottest] = await Promise.all(
    ["#details-menu select", "#details", "#details .hottest"].map((it) => bounds(page, it)),
  );
  assert.ok(hottest.top > panel.top && hottest.bottom < panel.bottom);
  assert.ok(menu.height > 0 && menu.bottom <= panel.top && menu.top >= (await bounds(page, "#tabs")).bottom);
  assert.deepEqual(await rows(page, "#details-menu select"), ["Inlined into outer #1 · 250 B · 20 samples"]);
});

pageTest("the callers and the callees of a recursive function each add up to 100%", "recursive.html", async (page) => {
  await clickRow(page, "walk");
  await click(page, "#tab-calls");
  assert.deepEqual(await rows(page, ".pair > :first-child tbody tr"), [
    "80.0%|main",
    "20.0%|other",
    "recursive|walk",
    "recursive|visit",
  ]);
  assert.deepEqual(await rows(page, ".pair > :last-child tbody tr"), [
    "60.0%|nothing: self time",
    "40.0%|leaf",
    "recursive|walk",
    "recursive|visit",
  ]);
});
