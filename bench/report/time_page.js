"use strict";
// Prints, as JSON, how many milliseconds a page takes to draw and to answer each thing that a reader does.
const { launch, open, settle } = require("../../tests/report/browser.js");

/** @type {[name: string, focused: string, key: string][]} */
const ACTIONS = [
  ["move", "#flame-view", "ArrowDown"],
  ["move", "#flame-view", "ArrowDown"],
  ["zoom", "#flame-view", "Enter"],
  ["invert", "#flame-view", "i"],
  ["invert", "#flame-view", "i"],
  ["filter", "#timeline", "+"],
  ["filter", "#timeline", "-"],
  ["choose", "#list", "End"],
  ["sort", "#column-name button", "Enter"],
  ["assembly", "#list", "2"],
  ["calls", "#list", "3"],
  ["search", "#search", "e"],
];

/** @param {string} path */
async function main(path) {
  const { browser, page, faults } = await launch("chromium", false);
  const tools = await page.createCDPSession();
  await tools.send("Performance.enable", { timeDomain: "threadTicks" });
  /** @type {Record<string, number>} */
  const times = { draw: await open(page, path) };
  const { metrics } = await tools.send("Performance.getMetrics");
  times.draw_cpu = 1000 * metrics.find(({ name }) => name === "ThreadTime").value;
  for (const [name, focused, key] of ACTIONS) {
    await page.focus(focused);
    const start = await settle(page);
    await page.keyboard.press(key);
    times[name] = Math.max(times[name] ?? 0, (await settle(page)) - start);
  }
  await browser.close();
  if (faults.length) throw new Error(faults.join("\n"));
  console.log(JSON.stringify(times));
}

main(process.argv[2]);
