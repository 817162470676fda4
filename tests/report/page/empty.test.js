"use strict";
// Panels that have nothing to show give the true reason.
const { assert, pageTest, open, click, clickRow, press, search, text } = require("./support.js");

const reasons = (page) => Promise.all(["#flame-empty", "#list-empty", "#details"].map((it) => text(page, it)));

pageTest("a recording, a range or a thread without samples", "recompiled.html", async (page) => {
  assert.deepEqual(await reasons(page), Array(3).fill("The recording has no samples."));
  await open(page, "demo.html", "#range=0.3-0.6");
  assert.deepEqual(await reasons(page), Array(3).fill("There are no samples in the chosen range."));
  await open(page, "demo.html", "#range=0-0.6&threads=1");
  assert.deepEqual(await reasons(page), Array(3).fill("There are no samples in the chosen range and thread."));
  await click(page, "#reset-filter");
  assert.deepEqual((await reasons(page)).slice(0, 2), ["", ""]);
});

pageTest("a function without samples in the range, on every tab", "demo.html", async (page) => {
  await clickRow(page, "square");
  await press(page, "#timeline", "+", "ArrowLeft");
  for (const tab of ["source", "assembly", "calls"]) {
    await click(page, `#tab-${tab}`);
    assert.match(await text(page, "#details"), /^This function has no samples in the chosen range\./, tab);
  }
  await click(page, "#tab-compilations");
  assert.match(await text(page, "#details"), /where it was inlined/);
  await search(page, "square");
  assert.equal(await text(page, "#list-empty"), "What matches “square” has no samples in the chosen range.");
  await search(page, "nothing");
  assert.equal(await text(page, "#list-empty"), "No function with samples has “nothing” in its name or file.");
});

pageTest("what is hidden with the native code", "machine.html", async (page) => {
  await clickRow(page, "Builtins_JsonParse");
  await click(page, "#hide-native");
  assert.equal(await text(page, "#details"), "This function is hidden with the native code.");
  await search(page, "json");
  assert.equal(await text(page, "#list-empty"), "Only native code matches “json”, and it is hidden.");
  await open(page, "machine.html", "#hide-native=1&range=0.08-0.1");
  const hidden = "All samples in the chosen range are in native code, which is hidden.";
  assert.deepEqual(await reasons(page), Array(3).fill(hidden));
});

pageTest("a wait has no code", "wall.html", async (page) => {
  await clickRow(page, "[waiting: poll]");
  assert.match(await text(page, "#details"), /100.0% poll/);
  for (const tab of ["source", "assembly", "compilations"]) {
    await click(page, `#tab-${tab}`);
    assert.match(await text(page, "#details"), /a thread ran no code/, tab);
  }
});
