"use strict";
// The flame graph, and how the search and the table lead to a frame in it.
const { assert, pageTest, settle, press, click, clickRow, clickBox, search, bounds } = require("./support.js");
const { text, functions, details, status, chosen, address, boxes, colourAt, strongest } = require("./support.js");

pageTest("the flame graph is coloured, and zooms, searches and inverts", "demo.html", async (page) => {
  assert.equal(strongest(await colourAt(page, 0.3, 2)), "red");
  assert.equal(strongest(await colourAt(page, 0.3, 3)), "green");
  await press(page, "#flame-view", "ArrowDown", "ArrowRight", "ArrowRight");
  assert.match(await status(page), /^\[cut short\] · 3.0%/);

  const unzoomed = await colourAt(page, 0.3, 2);
  await clickBox(page, 0.3, 3);
  assert.ok((await colourAt(page, 0.3, 2))[2] > unzoomed[2]);
  assert.match(await status(page), /^square · 40.0%, 40 ms, 40 samples · inlined/);
  assert.equal(strongest(await colourAt(page, 0.9, 3)), "green");

  await press(page, "#flame-view", "Escape", "i", "ArrowDown", "ArrowRight", "ArrowRight", "ArrowDown");
  assert.match(await status(page), /^main · 10.0%/);
  await search(page, "Par");
  assert.equal(await text(page, "#matches"), "Matched 25.0%");
  assert.equal((await functions(page)).length, 1);
  assert.notDeepEqual(await colourAt(page, 0.9, 1), await colourAt(page, 0.3, 1));
});

pageTest("start-up frames are one row until they are unfolded", "deep.html", async (page) => {
  const folded = ["all", "▸ _start … node::Step11 (14 frames)", "level0", "shallow"];
  assert.deepEqual((await boxes(page)).slice(0, 4), folded);
  await clickBox(page, 0.5, 1);
  assert.deepEqual((await boxes(page)).slice(0, 4), ["all", "_start", "__libc_start_main", "node::Step0"]);
  await press(page, "#flame-view", "u");
  assert.deepEqual((await boxes(page)).slice(0, 4), folded);
  await search(page, "Step7");
  assert.match(await status(page), /^_start … node::Step11/);
  await press(page, "#search", "Enter");
  assert.ok((await boxes(page)).includes("node::Step7"));
});

pageTest("a program's own chain of calls is not folded", "recursive.html", async (page) => {
  assert.deepEqual((await boxes(page)).slice(0, 4), ["all", "main", "other", "walk"]);
  assert.equal(await text(page, "#unfold"), "");
});

pageTest("a click on a row scrolls to the frame, and zooms only if it is too narrow", "deep.html", async (page) => {
  assert.ok(!(await boxes(page)).includes("wide"));
  await clickRow(page, "wide");
  assert.ok((await boxes(page)).includes("wide"));
  assert.doesNotMatch(await address(page), /zoom/);
  await clickRow(page, "needleCallee");
  assert.ok((await boxes(page)).includes("needleCallee"));
  await clickRow(page, "shallow");
  assert.ok((await boxes(page)).includes("shallow"));
  assert.doesNotMatch(await address(page), /zoom/);

  await click(page, "#invert");
  for (const name of ["needleCallee", "level0"]) {
    await clickRow(page, name);
    assert.ok((await boxes(page)).includes(name), name);
  }
});

pageTest("a search finds names and files, and brings a match into sight", "deep.html", async (page) => {
  for (const [words, name, count] of [
    ["WIDE", "wide", 1],
    ["haystack.js", "needle", 1],
    ["lib/hay", "needle", 1],
    ["trunk level39", "level39", 1],
    ["needle", "needleCallee", 2],
  ]) {
    await search(page, words);
    assert.equal((await functions(page)).length, count, words);
    assert.equal(await chosen(page), name);
    assert.ok((await boxes(page)).includes(name), words);
  }
  await press(page, "#search", "Enter");
  assert.equal(await chosen(page), "needle");
  await press(page, "#search", "Escape");
  assert.doesNotMatch(await address(page), /zoom|search/);
  await search(page, "src");
  assert.equal(await text(page, "#matches"), "No match");
});

pageTest("hiding native code moves its time to the caller in every panel", "machine.html", async (page) => {
  assert.match((await functions(page)).join("\n"), /^5.0%\|50.0%\|work/m);
  await click(page, "#hide-native");
  assert.deepEqual(await functions(page), [
    "50.0%|50.0%|work|Builtins_JsonStringify 60%, Builtins_MapPrototypeGet 25%|app.js:5",
  ]);
  assert.deepEqual(await boxes(page), ["all with JIT code on the stack", "work"]);
  assert.ok((await details(page)).includes("90|90|8|parse();"));
  await click(page, "#tab-calls");
  assert.deepEqual(await details(page), ["100.0%|nothing: the stack starts here", "100.0%|nothing: self time"]);
});

pageTest("native frames of a real program can be hidden", "minijit.html", async (page) => {
  await press(page, "#flame-view", "n", "ArrowDown");
  assert.equal(strongest(await colourAt(page, 0.3, 1)), "red");
  assert.match(await status(page), /\.mini/);
  assert.deepEqual(await page.$$eval("#list-rows .swatch.native", (all) => all.length), 0);
});

pageTest("a double click on a row zooms to its function", "demo.html", async (page) => {
  const { x, y } = await bounds(page, "#list-rows > :nth-child(2)");
  await page.mouse.click(Math.round(x + 200), Math.round(y + 10), { count: 2 });
  await settle(page);
  assert.deepEqual(await boxes(page), ["all", "main", "work", "square", "parse"]);
});
