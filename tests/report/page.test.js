"use strict";
// Uses the pages that page_test.py has written to the current folder, as a reader would.
const assert = require("assert/strict");
const { readFileSync, writeFileSync } = require("fs");
const { after, before, test } = require("node:test");
const { pathToFileURL } = require("url");
const { launch, open } = require("./browser.js");

const BOX_HEIGHT = 19;

let session;
before(async () => (session = await launch()));
after(() => session.browser.close());

function pageTest(title, file, steps) {
  test(title, async () => {
    await open(session.page, file);
    await steps(session.page);
    assert.deepEqual(session.faults.splice(0), []);
  });
}

/** The text of each row, with its cells joined by a bar. */
function rows(page, selector) {
  return page.$$eval(selector, (all) =>
    all.map((row) => [...row.children].map((cell) => cell.textContent.trim().replace(/ +/g, " ")).join("|")),
  );
}

const functions = (page) => rows(page, "#list-rows > *");
const details = (page) => rows(page, "#details tbody tr");
const status = async (page) => (await page.textContent("#flame-status")).replace(/ +/g, " ");

async function press(page, selector, ...keys) {
  await page.focus(selector);
  for (const key of keys) await page.keyboard.press(key);
}

/** The colour of a box, in red, green and blue, at a fraction of the graph's width. */
function colourAt(page, fraction, depth) {
  return page.$eval(
    "#flame",
    (canvas, [x, y]) => [
      ...canvas
        .getContext("2d")
        .getImageData(canvas.width * x, y, 1, 1)
        .data.slice(0, 3),
    ],
    [fraction, depth * BOX_HEIGHT + 3],
  );
}

const strongest = (colour) => ["red", "green", "blue"][colour.indexOf(Math.max(...colour))];

pageTest("the table has the report's figures, and sorts", "demo.html", async (page) => {
  assert.deepEqual(await functions(page), [
    "40.0%|40.0%|square|app.js:10|||",
    "35.0%|83.0%|work|app.js:5|2×|15 B|1,234",
    "25.0%|25.0%|parse|library|1×|16 B|",
    "|93.0%|main|app.js:1|1×|16 B|",
  ]);
  assert.match(await page.textContent("#notes"), /The demo has a note/);
  await page.click("#list-head >> text=Function");
  assert.deepEqual(
    (await functions(page)).map((row) => row.split("|")[2]),
    ["main", "parse", "square", "work"],
  );
  await press(page, "#list", "Home", "ArrowDown");
  assert.equal(await page.textContent("#details-name"), "parse");
});

pageTest("the flame graph is coloured, and zooms, searches and inverts", "demo.html", async (page) => {
  assert.equal(strongest(await colourAt(page, 0.3, 2)), "red");
  assert.equal(strongest(await colourAt(page, 0.3, 3)), "green");
  await press(page, "#flame-view", "ArrowDown", "ArrowRight", "ArrowRight");
  assert.match(await status(page), /^\[cut short\] · 3.0%/);

  const { width } = await page.locator("#flame").boundingBox();
  await page.click("#flame", { position: { x: width * 0.3, y: 3.5 * BOX_HEIGHT } });
  assert.match(await status(page), /^square · 40.0%, 40 ms, 40 samples · inlined/);
  assert.equal(strongest(await colourAt(page, 0.9, 3)), "green");

  await press(page, "#flame-view", "Escape", "i", "ArrowDown", "ArrowRight", "ArrowRight", "ArrowDown");
  assert.match(await status(page), /^main · 10.0%/);
  await press(page, "#flame-view", "/", "P", "a", "r");
  assert.equal(await page.textContent("#matches"), "On the stack in 25.0%");
  assert.equal((await functions(page)).length, 1);
  assert.notDeepEqual(await colourAt(page, 0.9, 1), await colourAt(page, 0.3, 1));
});

pageTest("the timeline shows code events, and filters the rest", "demo.html", async (page) => {
  assert.deepEqual(await rows(page, "#lane-labels > *"), [
    "Compiled|4",
    "Unloaded|1",
    "main-thread 100|93.0%",
    "worker 101|7.0%",
  ]);
  await page.click("#list-rows >> text=work");
  const { x, y, width } = await page.locator("#timeline").boundingBox();
  await page.mouse.move(x + width / 2, y + 60);
  await page.mouse.down();
  await page.mouse.move(x - 5, y + 60);
  await page.mouse.up();
  assert.match((await functions(page))[0], /^66.7%\|66.7%\|work/);
  assert.ok((await details(page)).includes("20|20|6|let secret = 0;"));
  await press(page, "#timeline", "ArrowRight", "ArrowRight", "ArrowRight");
  assert.match((await functions(page))[0], /^57.1%\|57.1%\|square/);
  await page.click("#lane-labels >> text=worker");
  assert.match(await status(page), /^all · 100.0%, 7.0 ms, 7 samples/);
  await page.click("#reset-filter");
  assert.equal((await functions(page)).length, 4);
});

/** The legend's entries whose colours the last lane has at some fractions of its width. */
function statesAt(page, fractions) {
  return page.$eval(
    "#timeline",
    (canvas, fractions) =>
      fractions.map((x) => {
        const pixel = canvas.getContext("2d").getImageData(canvas.width * x, canvas.height - 8, 1, 1).data;
        const entry = [...canvas.ownerDocument.querySelectorAll("#states > *")].find(
          ({ firstChild }) =>
            canvas.ownerDocument.defaultView.getComputedStyle(firstChild).backgroundColor ===
            `rgb(${pixel.slice(0, 3).join(", ")})`,
        );
        return entry?.textContent;
      }),
    fractions,
  );
}

pageTest("the timeline shows states in both themes, and a range clips a wait", "wall.html", async (page) => {
  assert.deepEqual((await rows(page, "#facts"))[0].split("|").slice(0, 6), [
    "1.00 s of wall time",
    "300 ms of CPU time",
    "100 ms user",
    "200 ms system",
    "1.00 s elapsed",
    "4.00 s left out, in which 4 threads idled (--idle)",
  ]);
  assert.equal(await page.textContent("#details-name"), "fetch");
  for (let theme = 0; theme < 2; theme++) {
    assert.deepEqual(await statesAt(page, [0.05, 0.2, 0.35, 0.45, 0.95]), [
      "Running 10.0%",
      "In the kernel 20.0%",
      "Runnable 10.0%",
      "Waiting 60.0%",
      "Waiting 60.0%",
    ]);
    await page.keyboard.press("t");
  }
  await press(page, "#timeline", "+");
  assert.match(await status(page), /^all · 100.0%, 500 ms/);
  assert.match(await page.textContent("#states"), /Running 0.0%.*Waiting 70.0%/);
  await page.click("#list-rows >> text=[waiting: poll]");
  assert.equal((await details(page))[0], "100.0%|poll");
});

pageTest("the CPU time of a recording with waits has none", "cpu.html", async (page) => {
  assert.doesNotMatch(await page.innerText("body"), /wall|waiting|left out/i);
  assert.match(await page.textContent("#legend"), /Native 33.3%Kernel 66.7%$/);
});

pageTest("a diff takes one long wait for no evidence", "wall-diff.html", async (page) => {
  assert.match(await page.textContent("#facts"), /2.00 s of wall time before/);
  const table = (await functions(page)).join("\n");
  assert.match(table, /\|once\|.*\+1.00 s \(noise\)/);
  assert.match(table, /\|often\|.*\+1.00 s \(\+100%\)/);
});

pageTest("a function has source, assembly, relatives, compilations and counts", "demo.html", async (page) => {
  await page.click("#list-rows >> text=work");
  assert.ok((await details(page)).includes("|40|7|secret += square(secret);"));
  await press(page, "#list", "2");
  await page.selectOption("#details select", { index: 1 });
  assert.deepEqual((await details(page)).slice(2, 6), [
    "|app.js:11 (inlined square) return x * x;",
    "40|40|+0x2|imul eax, eax",
    "|app.js:8 parse();",
    "|8|+0x5|call 0x1000 <parse>",
  ]);
  await press(page, "#list", "4");
  assert.deepEqual((await details(page)).slice(0, 2), ["57.1%|baseline|1|3 B", "42.9%|optimised|1|12 B"]);
  await press(page, "#list", "5");
  assert.deepEqual(await details(page), ["90.0%|90|parse", "10.0%|10|square", "75.0%|6|17-31", "25.0%|2|8"]);
  await press(page, "#list", "3");
  assert.deepEqual(await details(page), ["100.0%|main", "48.2%|square", "9.6%|parse"]);
  await page.click("#details >> text=main");
  assert.equal(await page.textContent("#details-name"), "main");
});

pageTest("samples that do not measure time are not shown as time", "untimed.html", async (page) => {
  const header = await page.innerText("header");
  assert.match(header, /(?<![\d.])7\s*samples of/);
  assert.doesNotMatch(header, /CPU time|Hz/);
});

pageTest("the theme follows the system and the key, and source can be left out", "no-source.html", async (page) => {
  const light = await colourAt(page, 0.5, 0);
  await page.emulateMedia({ colorScheme: "dark" });
  await page.waitForSelector('[data-theme="dark"]');
  assert.ok((await colourAt(page, 0.5, 0))[0] < light[0] / 2);
  await page.keyboard.press("t");
  assert.deepEqual(await colourAt(page, 0.5, 0), light);
  await page.emulateMedia({ colorScheme: "light" });
  assert.match(await page.textContent("#details"), /Source text was left out/);
  assert.deepEqual(await details(page), ["40|40|11|"]);
});

pageTest("hostile names stay text", "hostile.html", async (page) => {
  const names = JSON.parse(readFileSync("names.json", "utf8"));
  for (const name of names.reverse()) {
    assert.equal(await page.textContent("#details-name"), name);
    await press(page, "#list", "1", "2", "3", "4", "ArrowDown");
  }
  assert.equal(await page.locator("img").count(), 0);
  assert.match(await page.title(), /^<\/script>/);
});

pageTest("functions that were recompiled are listed, even without samples", "recompiled.html", async (page) => {
  assert.deepEqual(await functions(page), []);
  await page.click("#recompiled");
  assert.deepEqual(await functions(page), ["||unstable|[jit]|3×|48 B"]);
});

pageTest("native frames of a real program can be hidden", "minijit.html", async (page) => {
  assert.equal(strongest(await colourAt(page, 0.3, 1)), "blue");
  await press(page, "#flame-view", "n", "ArrowDown");
  assert.equal(strongest(await colourAt(page, 0.3, 1)), "red");
  assert.match(await status(page), /\.mini/);
});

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
  await page.click("#old-widths");
  await press(page, "#flame-view", "ArrowDown", "ArrowRight", "ArrowRight", "ArrowRight");
  assert.match(await status(page), /^gone · 50 ms → 0 ms/);
});

test("speedscope reads the export", async () => {
  // This is how speedscope's own command hands it a file.
  const { page } = session;
  const profile = readFileSync("speedscope.json", "base64");
  writeFileSync("load.js", `speedscope.loadFileFromBase64("profile.json", "${profile}")`);
  const viewer = pathToFileURL(require.resolve("speedscope/dist/release/index.html"));
  await page.goto(`${viewer}#localProfilePath=${process.cwd()}/load.js`);
  await page.waitForSelector("text=main-thread (100)");
  await page.keyboard.press("3");
  await page.waitForSelector("text=square");
  const table = (await rows(page, "tr")).join("\n");
  assert.match(table, /40.00ms \(43%\)\|40.00ms \(43%\)\|square\n83.00ms \(89%\)\|35.00ms \(38%\)\|work/);
});
