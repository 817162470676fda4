"use strict";
// The page for two recordings.
const { assert, pageTest, press, click, clickRow } = require("./support.js");
const { text, functions, details, status, chosen, boxes, colourAt, strongest } = require("./support.js");

pageTest("a diff colours and ranks the changes", "diff.html", async (page) => {
  assert.deepEqual(
    (await functions(page)).map((row) => row.split("|").slice(0, 4).join("|")),
    [
      "+400 ms (+200%)|200 ms|600 ms|slower",
      "−300 ms (−75%)|400 ms|100 ms|faster",
      "−50 ms (gone)|50 ms||gone",
      "+10 ms (noise)|290 ms|300 ms|steady",
    ],
  );
  assert.equal(strongest(await colourAt(page, 0.5, 1)), "red");
  assert.equal(strongest(await colourAt(page, 0.98, 1)), "blue");
  await click(page, "#old-widths");
  await press(page, "#flame-view", "ArrowDown", "ArrowRight", "ArrowRight", "ArrowRight");
  assert.match(await status(page), /^gone · 50 ms → 0 ms/);
});

pageTest("a function that is gone is shown with the old widths", "diff.html", async (page) => {
  assert.ok(!(await boxes(page)).includes("gone"));
  await clickRow(page, "gone");
  assert.ok((await boxes(page)).includes("gone"));
});

pageTest("a diff takes one long wait for no evidence", "wall-diff.html", async (page) => {
  assert.match(await text(page, "#facts"), /2.00 s of wall time before/);
  const table = (await functions(page)).join("\n");
  assert.match(table, /\|once\|.*\+1.00 s \(noise\)/);
  assert.match(table, /\|often\|.*\+1.00 s \(\+100%\)/);
});

pageTest("the details break the largest change down by callers, callees and lines", "calls-diff.html", async (page) => {
  assert.equal(await chosen(page), "parse");
  assert.match(await text(page, "#details-facts"), /^Self 200 ms → 500 ms, \+300 ms \(\+150%\) · Total/);
  assert.deepEqual((await details(page)).slice(0, 2), [
    "+300 ms (+300%)|100 ms|400 ms|load",
    "+0 ms (noise)|100 ms|100 ms|reload",
  ]);
  await click(page, "#details .link", "load");
  assert.deepEqual((await details(page)).slice(1), [
    "+300 ms (+300%)|100 ms|400 ms|parse",
    "+0 ms (noise)|100 ms|100 ms|nothing: self time",
  ]);
  await click(page, "#tab-lines");
  assert.deepEqual(await details(page), ["100 ms|200 ms|load.c:4", "100 ms|500 ms|load.c:4"]);
});

pageTest("a diff of the program view says what the change was spent on", "program-diff.html", async (page) => {
  await click(page, "#tab-spent");
  const [first, ...rest] = await details(page);
  assert.equal(first, "+540 ms (+900%)|60 ms|600 ms|JSON.stringify");
  assert.deepEqual(new Set(rest.map((row) => row.split("|")[0])), new Set(["+0 ms (noise)"]));
});

pageTest("functions whose pairing is unsure are neither coloured nor ranked", "unsure-diff.html", async (page) => {
  const changes = (await functions(page)).map((row) => row.split("|")[0]);
  assert.deepEqual(changes, ["+100 ms (+100%)", ...Array(5).fill("unsure")]);
  assert.equal(await page.$$eval("#list-rows :is(.worse, .better)", (all) => all.length), 2);
  const colour = await colourAt(page, 0.2, 1);
  assert.ok(Math.max(...colour) - Math.min(...colour) < 20);
  assert.match(await text(page, "#notes"), /unsure which is which\. Together: 600 ms → 1\.00 s, \+400 ms/);
  await clickRow(page, "(anonymous)");
  assert.match(await status(page), /· unsure ·/);
  assert.match(await text(page, "#details"), /^It is unsure which of 5 namesakes.*600 ms → 1\.00 s/);
});
