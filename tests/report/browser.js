"use strict";
// Opens pages from disk in headless Chromium, for the tests and the benchmark.
const { execFileSync } = require("child_process");
const { pathToFileURL } = require("url");
const { chromium } = require("playwright-core");

const PATIENCE_MS = 90_000;
const OFFLINE_FLAGS = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];

/** Returns the browser, its one tab, and a list that gathers the tab's errors, dialogs and further requests. */
async function launch() {
  const executablePath = execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
  const browser = await chromium.launch({ executablePath, args: OFFLINE_FLAGS });
  const page = await browser.newPage({ viewport: { width: 1440, height: 960 } });
  page.setDefaultTimeout(PATIENCE_MS);
  /** @type {string[]} */
  const faults = [];
  page.on("pageerror", (error) => faults.push(String(error.stack)));
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  page.on("dialog", (dialog) => faults.push(dialog.message()));
  page.on("request", (request) => request.isNavigationRequest() || faults.push(request.url()));
  return { browser, page, faults };
}

/**
 * @param {import("playwright-core").Page} page
 * @param {string} path
 */
async function open(page, path) {
  await page.goto(pathToFileURL(path).href);
  await page.waitForSelector('main[aria-busy="false"]');
}

module.exports = { launch, open };
