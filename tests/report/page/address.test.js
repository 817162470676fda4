"use strict";
// The view's state in the address.
const { assert, pageTest, open, settle, press, click, clickRow, clickBox, search } = require("./support.js");
const { text, chosen, address, boxes, status } = require("./support.js");

/** All that a reader sees, but for the frame that the arrow keys have marked. */
async function look(page) {
  const parts = await page.evaluate(() => ({
    texts: [...document.querySelectorAll(".bar, #lanes, #list, #details-panel")].map((it) => it.innerText),
    pressed: [...document.querySelectorAll('[aria-pressed="true"], [aria-selected="true"], [aria-sort]')].map(
      (it) => `${it.textContent} ${it.ariaSort}`,
    ),
    values: [...document.querySelectorAll("input, select")].map((it) => it.value),
    theme: document.documentElement.dataset.theme,
  }));
  return { ...parts, boxes: await boxes(page), address: await address(page) };
}

async function travel(page, steps, expected) {
  await page.evaluate((steps) => history.go(steps), steps);
  await page.waitForFunction((hash) => location.hash === hash, {}, expected.address);
  await settle(page);
  assert.deepEqual(await look(page), expected);
}

/** Each action must change the view and the address, and be one step of the history. */
async function checkHistory(page, file, actions) {
  const looks = [await look(page)];
  for (const action of actions) {
    await action();
    looks.push(await look(page));
    assert.notEqual(looks.at(-1).address, looks.at(-2).address, String(action));
  }
  await page.reload();
  await settle(page);
  assert.deepEqual(await look(page), looks.at(-1));
  for (const earlier of looks.slice(0, -1).reverse()) await travel(page, -1, earlier);
  await travel(page, 2, looks[2]);
  await open(page, file, looks.at(-2).address);
  assert.deepEqual(await look(page), looks.at(-2));
}

pageTest("reload, Back, Forward and a link restore a profile", "demo.html", (page) =>
  checkHistory(page, "demo.html", [
    () => clickRow(page, "work"),
    () => click(page, "#tab-assembly"),
    () => press(page, "#details-menu select", "ArrowDown"),
    () => click(page, "#column-total button"),
    () => click(page, "#column-total button"),
    () => click(page, ".lane-name", "main-thread 100"),
    () => press(page, "#timeline", "+", "ArrowRight"),
    () => click(page, "#invert"),
    () => click(page, "#hide-native"),
    () => clickBox(page, 0.1, 1),
    () => search(page, "squ"),
    () => click(page, "#theme"),
    () => click(page, "#expand"),
  ]),
);

pageTest("reload, Back, Forward and a link restore a diff", "calls-diff.html", (page) =>
  checkHistory(page, "calls-diff.html", [
    () => click(page, "#old-widths"),
    () => clickBox(page, 0.1, 2),
    () => click(page, "#tab-lines"),
    () => click(page, "#column-name button"),
    () => click(page, "#invert"),
    () => search(page, "load"),
  ]),
);

pageTest("a link opens the graph at its function, and unfolded", "deep.html", async (page) => {
  await click(page, "#unfold");
  await clickRow(page, "needle");
  await open(page, "deep.html", await address(page));
  assert.ok((await boxes(page)).includes("needle"));
  assert.match(await status(page), /^needle ·/);
  assert.equal(await page.$eval("#unfold", (it) => it.ariaPressed), "true");
});

pageTest("a damaged address gives the opening view", "demo.html", async (page) => {
  const opening = await look(page);
  for (const damaged of [
    "#%E0%A4%A&=&&zoom=a.-1.99999999999999999999&function=4&threads=9.x&range=9-1&compilation=1e3&invert=no",
    "#function=__proto__&tab=constructor&sort=toString&theme=<b>&range=1.2.3-.&recompiled=&old-widths=1&compilation=0",
    "#range=0-99999999999999999999&function=-1&zoom=",
  ]) {
    await open(page, "demo.html", damaged);
    assert.deepEqual(await look(page), { ...opening, address: await address(page) }, damaged);
  }
  await open(page, "demo.html", "#zoom=0.0.0.0.3.1&recompiled=1&unfold=1&search=<img src=x>");
  assert.match(await text(page, "#list-empty"), /“<img src=x>”/);
});

pageTest("the address of another recording keeps only what holds for any", "demo.html", async (page) => {
  await click(page, "#invert");
  await clickRow(page, "work");
  await press(page, "#timeline", "+");
  await open(page, "recursive.html", await address(page));
  assert.equal(await chosen(page), "walk");
  assert.match(await text(page, "#range"), /^Drag a range/);
  assert.equal(await page.$eval("#invert", (it) => it.ariaPressed), "true");
});

pageTest("a held key is one step, and does not make the browser refuse the address", "names.html", async (page) => {
  await click(page, "#tab-calls");
  await page.$eval("#tabs", (tabs) => {
    for (const key of [...Array(105).fill(["ArrowRight", "ArrowLeft"]).flat(), "End"])
      tabs.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
  });
  await settle(page);
  assert.equal(await address(page), "#tab=compilations");
  await page.evaluate(() => history.back());
  await page.waitForFunction(() => location.hash === "#tab=calls");
});
