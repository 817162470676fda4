"use strict";
// The timeline, and how it filters the page.
const { assert, pageTest, settle, press, click, clickRow } = require("./support.js");
const { rows, text, functions, details, status, address, bounds } = require("./support.js");

const AXIS_HEIGHT = 16;
const LANE_HEIGHT = 20;

const lanes = (page) => rows(page, "#lane-labels > *");

/** The middle of a lane, at a fraction of its length. */
async function pointAt(page, fraction, lane) {
  const { x, y, width } = await bounds(page, "#timeline");
  return [Math.round(x + width * fraction), Math.round(y + AXIS_HEIGHT + (lane + 0.5) * LANE_HEIGHT)];
}

async function drag(page, from, to) {
  await page.mouse.move(...from);
  await page.mouse.down();
  await page.mouse.move(...to, { steps: 2 });
  await page.mouse.up();
  await settle(page);
}

pageTest("the timeline shows code events, and filters the rest and its own figures", "demo.html", async (page) => {
  assert.deepEqual(await lanes(page), ["Compiled|4", "Unloaded|1", "main-thread 100|93.0%", "worker 101|7.0%"]);
  await clickRow(page, "work");
  await drag(page, await pointAt(page, 0.5, 2), await pointAt(page, -0.01, 2));
  assert.deepEqual(await lanes(page), ["Compiled|3", "Unloaded|0", "main-thread 100|100.0%", "worker 101|0.0%"]);
  assert.match((await functions(page))[0], /^66.7%\|66.7%\|work/);
  assert.ok((await details(page)).includes("20|20|6|let secret = 0;"));
  await press(page, "#timeline", "ArrowRight", "ArrowRight", "ArrowRight");
  assert.match((await functions(page))[0], /^57.1%\|57.1%\|square/);
  assert.equal(await text(page, "#legend"), "JIT 42.9% Inlined 57.1%");
  await click(page, ".lane-name", "worker 101");
  assert.match(await status(page), /^all · 100.0%, 7.0 ms, 7 samples/);
  assert.deepEqual((await lanes(page)).slice(2), ["main-thread 100|90.0%", "worker 101|10.0%"]);
  await click(page, "#reset-filter");
  assert.equal((await functions(page)).length, 4);
});

pageTest("a click on a lane chooses its thread, and keeps the range", "demo.html", async (page) => {
  await press(page, "#timeline", "+");
  const range = await text(page, "#range");
  await page.mouse.click(...(await pointAt(page, 0.1, 0)));
  await page.mouse.click(...(await pointAt(page, 0.1, 2)));
  await settle(page);
  assert.equal(await text(page, "#range"), `${range}, 1 thread`);
});

pageTest("a swipe up or down chooses nothing, and the axis stays in sight", "crowded.html", async (page) => {
  const [x, y] = await pointAt(page, 0.5, 4);
  await drag(page, [x, y], [x + 8, y - 60]);
  await page.touchscreen.touchStart(x, y);
  for (const step of [1, 2, 3]) await page.touchscreen.touchMove(x + 2 * step, y - 20 * step);
  await page.touchscreen.touchEnd();
  await settle(page);
  assert.equal(await address(page), "");
  assert.match(await text(page, "#range"), /^Drag a range/);

  await page.$eval("#lanes", (it) => (it.scrollTop = it.scrollHeight));
  await settle(page);
  assert.ok((await bounds(page, "#tracks")).top < (await bounds(page, "#lanes")).top);
  assert.ok(Math.abs((await bounds(page, "#axis")).top - (await bounds(page, "#lanes")).top) < 1);
});

/** The legend's entries whose colours the last lane has at some fractions of its width. */
function statesAt(page, fractions) {
  const read = (canvas, fractions) =>
    fractions.map((x) => {
      const pixel = canvas.getContext("2d").getImageData(canvas.width * x, canvas.height - 8, 1, 1).data;
      const colour = `rgb(${pixel.slice(0, 3).join(", ")})`;
      const entries = [...document.querySelectorAll("#states > *")];
      return entries.find(({ firstChild }) => getComputedStyle(firstChild).backgroundColor === colour)?.textContent;
    });
  return page.$eval("#tracks", read, fractions);
}

pageTest("the timeline shows states in both themes, and a range clips a wait", "wall.html", async (page) => {
  for (let theme = 0; theme < 2; theme++) {
    assert.deepEqual(await statesAt(page, [0.05, 0.2, 0.35, 0.45, 0.95]), [
      "Running 10.0%",
      "In the kernel 20.0%",
      "Runnable 10.0%",
      "Waiting 60.0%",
      "Waiting 60.0%",
    ]);
    await press(page, "#timeline", "t");
  }
  await press(page, "#timeline", "+");
  assert.match(await status(page), /^all · 100.0%, 500 ms/);
  assert.match(await text(page, "#states"), /Running 0.0%.*Waiting 70.0%/);
});
