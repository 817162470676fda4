"use strict";
// The program view: what the time of a function, a line or a call was spent on.
const { assert, pageTest, open, click, clickRow, press } = require("./support.js");
const { text, functions, details, chosen, boxes } = require("./support.js");

pageTest("the page says which view it has, and how to get the other", "program.html", async (page) => {
  assert.match(await text(page, "#view"), /^Program view\..*--view machine/);
  assert.deepEqual(await boxes(page), ["all", "work", "[garbage collection]"]);
  await open(page, "machine.html");
  assert.match(await text(page, "#view"), /^Machine view\..*--view program/);
  await open(page, "demo.html");
  assert.doesNotMatch(await text(page, "header"), /--view/);
});

pageTest("rows, lines and the breakdown say what was spent on, within the filters", "program.html", async (page) => {
  const rowOfWork = async () => (await functions(page)).find((row) => row.includes("|work|")).split("|")[3];
  assert.equal(await chosen(page), "work");
  assert.equal(await rowOfWork(), "JSON.stringify 60%, Map.get/has 25%");
  assert.deepEqual((await details(page)).slice(3, 5), ["90|90|8|parse();", "|↳ JSON.stringify 67%, Map.get/has 28%"]);
  await click(page, "#tab-spent");
  assert.deepEqual(await details(page), [
    "60.0%|60|JSON.stringify",
    "25.0%|25|Map.get/has",
    "10.0%|10|its own code",
    "5.0%|5|JSON.parse",
  ]);
  await click(page, ".lane-name", "worker 101");
  assert.equal(await rowOfWork(), "JSON.parse 100%");
  assert.deepEqual(await details(page), ["100.0%|5|JSON.parse"]);
  await press(page, "#timeline", "Escape", "+", "ArrowRight", "ArrowRight");
  assert.equal(await rowOfWork(), "Map.get/has 100%");
  assert.deepEqual(await details(page), ["100.0%|25|Map.get/has"]);
});

pageTest("time in a call is not the call instruction's own", "program.html", async (page) => {
  await click(page, "#tab-assembly");
  const code = await details(page);
  assert.equal(code[1], "10|10|+0x0|nop");
  assert.match(code[3], /^\|90\|\+0x1\|call/);
  assert.equal(code[4], "|↳ in the call: 60 in JSON.stringify, 25 in Map.get/has, 5 in JSON.parse");
});

pageTest("a sum of the runtime's work says where its code is", "program.html", async (page) => {
  await clickRow(page, "[garbage collection]");
  await click(page, "#tab-source");
  assert.match(await text(page, "#details"), /--view machine/);
});

pageTest("both views of a real script open with its function in sight", "node.html", async (page) => {
  assert.equal(await chosen(page), "busy");
  assert.match((await functions(page))[0], /\|busy\|JSON\.stringify/);
  await click(page, "#tab-assembly");
  assert.match(await text(page, "#details"), /was interpreted/);
  await open(page, "node-machine.html");
  assert.ok((await boxes(page)).includes("busy"));
});
