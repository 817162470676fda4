"use strict";
// usage: run.js BROWSER SUBJECT...
// Uses the pages that pages.py has written to the current folder, as a reader would. All subjects share one browser.
const { startBrowser } = require("./support.js");

const [browser, ...subjects] = process.argv.slice(2);
startBrowser(browser);
for (const subject of subjects) require(`./${subject}.test.js`);
