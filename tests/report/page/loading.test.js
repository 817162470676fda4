"use strict";
// Unpacking the page's data.
const { readFileSync, writeFileSync } = require("fs");
const { assert, pageTest, browserTest, open, functions } = require("./support.js");

const DEMO = readFileSync("demo.html", "utf8");

pageTest("a browser that cannot decode base64 to bytes shows the same table", "demo.html", async (page) => {
  const expected = await functions(page);
  writeFileSync("older.html", DEMO.replace("<body>", "<body><script>delete Uint8Array.fromBase64</script>"));
  await open(page, "older.html");
  assert.equal(await page.evaluate(() => "fromBase64" in Uint8Array), false);
  assert.deepEqual(await functions(page), expected);
});

browserTest("a page whose data is damaged says so", async (page) => {
  writeFileSync("damaged.html", DEMO.replace(/(octet-stream">.{400}).{40}/, "$1"));
  await assert.rejects(open(page, "damaged.html"), /This page cannot be shown/);
});
