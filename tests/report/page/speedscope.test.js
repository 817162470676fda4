"use strict";
// The export for speedscope, in speedscope itself.
const { readFileSync, writeFileSync } = require("fs");
const { pathToFileURL } = require("url");
const { assert, browserTest, rows } = require("./support.js");

browserTest("speedscope reads the export", async (page) => {
  // This is how speedscope's own command hands it a file.
  const profile = readFileSync("speedscope.json", "base64");
  writeFileSync("load.js", `speedscope.loadFileFromBase64("profile.json", "${profile}")`);
  const viewer = pathToFileURL(require.resolve("speedscope/dist/release/index.html"));
  const waitForText = (text) => page.waitForFunction((text) => document.body.innerText.includes(text), {}, text);
  await page.goto(`${viewer}#localProfilePath=${process.cwd()}/load.js`);
  await waitForText("main-thread (100)");
  await page.keyboard.press("3");
  await waitForText("square");
  const table = (await rows(page, "tr")).join("\n");
  assert.match(table, /40.00ms \(43%\)\|40.00ms \(43%\)\|square\n83.00ms \(89%\)\|35.00ms \(38%\)\|work/);
});
