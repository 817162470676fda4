"use strict";
// The header and the table of functions.
const { assert, pageTest, open, settle, press, click, rows, text, functions, chosen, bounds } = require("./support.js");

pageTest("the table has the report's figures, and sorts", "demo.html", async (page) => {
  assert.deepEqual(await functions(page), [
    "40.0%|40.0%|square|app.js:10||",
    "35.0%|83.0%|work|app.js:5|2×|1,234",
    "25.0%|25.0%|parse|library|1×|",
    "|93.0%|main|app.js:1|1×|",
  ]);
  assert.match(await text(page, "#notes"), /^The demo has a note/);
  await click(page, "#column-name button");
  assert.deepEqual(
    (await functions(page)).map((row) => row.split("|")[2]),
    ["main", "parse", "square", "work"],
  );
  await press(page, "#list", "Home", "ArrowDown");
  assert.equal(await chosen(page), "parse");
});

pageTest("a click counts even if the table scrolls a little during it", "names.html", async (page) => {
  const { x, y } = await bounds(page, "#list-rows > :nth-child(2)");
  await page.mouse.move(Math.round(x + 200), Math.round(y + 10));
  await page.mouse.down();
  await page.$eval("#list", (list) => (list.scrollTop = 2));
  await settle(page);
  await page.mouse.up();
  await settle(page);
  assert.equal(await chosen(page), "countPrimesBelowLimit");
});

pageTest("wall time opens on the longest waiter, with the table at its top", "wall-long.html", async (page) => {
  assert.equal(await chosen(page), "fetch");
  assert.match((await functions(page))[0], /^60.0%\|60.0%\|\[waiting: poll\]/);
});

pageTest("the header gives wall time, and CPU time without the waits", "wall.html", async (page) => {
  assert.deepEqual((await rows(page, "#facts"))[0].split("|").slice(0, 6), [
    "1.00 s of wall time",
    "300 ms of CPU time",
    "100 ms user",
    "200 ms system",
    "1.00 s elapsed",
    "4.00 s left out, in which 4 threads idled (--idle)",
  ]);
  await open(page, "cpu.html");
  assert.doesNotMatch(await text(page, "body"), /wall|waiting|left out/i);
  assert.equal(await text(page, "#legend"), "Native 33.3% Kernel 66.7%");
});

pageTest("samples that do not measure time are not shown as time", "untimed.html", async (page) => {
  const header = await text(page, "header");
  assert.match(header, /(?<![\d.])7 samples of/);
  assert.doesNotMatch(header, /CPU time|Hz/);
});

pageTest("a page that was made with filters names them", "filtered.html", async (page) => {
  assert.match(await text(page, "#filter"), /^Filtered\..*--name square --from 1\. Shares are of that part\.$/);
});

pageTest("functions that were recompiled are listed, even without samples", "recompiled.html", async (page) => {
  assert.deepEqual(await functions(page), []);
  await click(page, "#recompiled");
  assert.deepEqual(await functions(page), ["||unstable|[jit]|3×|48 B"]);
});
