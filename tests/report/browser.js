"use strict";
// Opens pages from disk in headless Chromium or Firefox, for the tests and the benchmark.
const { execFileSync } = require("child_process");
const { pathToFileURL } = require("url");
const puppeteer = require("puppeteer-core");

const PATIENCE_MS = 60_000;
const DESKTOP = { width: 1440, height: 960 };
/** A page itself, and its empty icon. */
const OWN_REQUEST = /^(file:.*\.html(#|$)|data:,$|about:)/;

/** By the command. Neither browser can look up a host, so their own services stay off the network too. */
const BROWSERS = {
  chromium: {
    browser: "chrome",
    pipe: true,
    // Chromium refuses to run as root with its sandbox.
    args: [
      "--no-sandbox",
      "--disable-gpu",
      "--disable-component-update",
      "--host-resolver-rules=MAP * ~NOTFOUND",
      // Parts of its window are web pages, which would load beside ours even though nobody sees them.
      "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,InitialWebUI,WebUIReloadButton",
    ],
  },
  "firefox-esr": {
    browser: "firefox",
    extraPrefsFirefox: { "network.dns.disabled": true, "general.smoothScroll": false },
  },
};

/**
 * Returns the browser, its one tab, and a list that gathers the tab's errors, dialogs and further requests.
 * @param {keyof BROWSERS} command
 * @param {boolean} seesRequests this has the browser copy each page for us, which takes time
 */
async function launch(command, seesRequests = true) {
  const browser = await puppeteer.launch({
    ...BROWSERS[command],
    executablePath: execFileSync("sh", ["-c", `command -v ${command}`], { encoding: "utf8" }).trim(),
    defaultViewport: DESKTOP,
    timeout: PATIENCE_MS,
    networkEnabled: seesRequests,
  });
  // Firefox's first tab never gets the focus, without which a key presses no button.
  const page = await browser.newPage();
  page.setDefaultTimeout(PATIENCE_MS);
  /** @type {string[]} */
  const faults = [];
  page.on("pageerror", (error) => faults.push(String(error.stack)));
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  page.on("dialog", (dialog) => faults.push(dialog.message()));
  page.on("request", (request) => OWN_REQUEST.test(request.url()) || faults.push(request.url()));
  return { browser, page, faults };
}

/**
 * Waits until the page has unpacked, drawn and put in its address what was last done to it. Returns its clock then.
 * @param {import("puppeteer-core").Page} page
 */
function settle(page) {
  return page.evaluate(async () => {
    const status = document.getElementById("status");
    do {
      await new Promise(requestAnimationFrame);
      if (status.textContent.includes("cannot be shown")) throw new Error(status.textContent);
    } while (document.querySelector('[aria-busy="true"], [data-address-lags]'));
    await new Promise((painted) => setTimeout(painted));
    return performance.now();
  });
}

/**
 * Loads a page afresh, even if the tab has it already. Returns the milliseconds until it was drawn.
 * @param {import("puppeteer-core").Page} page
 * @param {string} path
 */
async function open(page, path, fragment = "") {
  const address = pathToFileURL(path).href;
  if (page.url().startsWith(address)) await page.goto("about:blank");
  await page.goto(address + fragment);
  return settle(page);
}

module.exports = { DESKTOP, launch, open, settle };
