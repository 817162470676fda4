"use strict";
// The themes, and the contrast of all text in them.
const { writeFileSync } = require("fs");
const { pathToFileURL } = require("url");
const { assert, pageTest, open, press, colourAt, drawnLabels } = require("./support.js");

const LEAST_CONTRAST = 4.5;

/** As WCAG 2 defines it. */
function contrast(...colours) {
  const linear = (value) => (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4);
  const luminance = (colour) => [0.2126, 0.7152, 0.0722].reduce((sum, k, i) => sum + k * linear(colour[i] / 255), 0);
  const [darker, lighter] = colours.map(luminance).sort((a, b) => a - b);
  return (lighter + 0.05) / (darker + 0.05);
}

/** Runs in the page. Gives each text with its colour and its background, which a canvas mixes from their layers. */
function coloursOfTexts(labels) {
  const context = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const mix = (layers) => {
    for (const layer of layers) {
      context.fillStyle = layer;
      context.fillRect(0, 0, 1, 1);
    }
    return [...context.getImageData(0, 0, 1, 1).data];
  };
  const layersOf = (it) => (it ? [...layersOf(it.parentElement), getComputedStyle(it).backgroundColor] : []);
  const entry = (text, colour, layers) => ({ text, front: mix([...layers, colour]), back: mix(layers) });
  const texts = labels.map(({ canvas, text, colour, behind: [red, green, blue, alpha] }) => {
    const drawn = `rgb(${red} ${green} ${blue} / ${alpha / 255})`;
    return entry(text, colour, [...layersOf(document.getElementById(canvas)), drawn]);
  });
  for (const it of document.querySelectorAll("body *")) {
    const own = [...it.childNodes].filter((node) => node instanceof Text && node.data.trim());
    if (!it.checkVisibility() || !(own.length || it.placeholder)) continue;
    const style = getComputedStyle(it, it.placeholder ? "::placeholder" : null);
    const colour = `color-mix(in srgb, ${style.color} ${100 * style.opacity}%, transparent)`;
    texts.push(entry(it.placeholder || own[0].data, colour, layersOf(it)));
  }
  return texts;
}

async function faintTexts(page) {
  const labels = await drawnLabels(page);
  assert.ok(labels.length > 1);
  const texts = await page.evaluate(coloursOfTexts, labels);
  return texts
    .filter(({ front, back }) => contrast(front, back) < LEAST_CONTRAST)
    .map(({ text, front, back }) => `${text}: ${contrast(front, back).toFixed(2)}`);
}

for (const [file, fragment, ...keys] of [
  ["demo.html", "#tab=assembly&function=2&threads=0&zoom=1.2"],
  ["demo.html", "#search=work", "?"],
  ["untimed.html", "#tab=calls"],
  ["wall.html", ""],
  ["deep.html", "#tab=source"],
  ["program.html", "#tab=assembly"],
  ["lineless.html", ""],
  ["diff.html", "#old-widths=1&function=1"],
  ["calls-diff.html", "#tab=lines"],
]) {
  pageTest(`all text of ${file}${fragment} has a contrast of ${LEAST_CONTRAST} in both themes`, null, async (page) => {
    await open(page, file, fragment);
    for (const theme of ["light", "dark"]) {
      assert.equal(await page.evaluate(() => document.documentElement.dataset.theme), theme);
      await press(page, "#flame-view", ...keys);
      assert.deepEqual(await faintTexts(page), [], theme);
      await press(page, "#flame-view", ...(keys.length ? ["Escape"] : []), "t");
    }
  });
}

pageTest("the theme follows the system until the reader switches, even in a sandboxed frame", null, async (page) => {
  // For a frame, its element's colour scheme stands for the system's.
  writeFileSync("frame.html", '<iframe src="demo.html" sandbox="allow-scripts" width="1300" height="900"></iframe>');
  await page.goto(pathToFileURL("frame.html").href);
  const frame = await (await page.$("iframe")).contentFrame();
  await frame.waitForSelector('main[aria-busy="false"]');
  const light = await colourAt(frame, 0.5, 0);
  await page.$eval("iframe", (it) => (it.style.colorScheme = "dark"));
  await frame.waitForSelector('[data-theme="dark"]');
  assert.ok((await colourAt(frame, 0.5, 0))[0] < light[0] / 2);
  await frame.$eval("#theme", (it) => it.click());
  assert.deepEqual(await colourAt(frame, 0.5, 0), light);
});
