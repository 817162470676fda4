"use strict";
const { configs } = require("@eslint/js");

const nodeGlobals = ["require", "module", "process", "console", "performance", "Buffer", "__dirname", "setTimeout"];
const browserGlobals = [
  ...["document", "location", "history", "innerWidth", "innerHeight", "dispatchEvent", "getComputedStyle"],
  ...["requestAnimationFrame", "CanvasRenderingContext2D", "OffscreenCanvas", "Event", "KeyboardEvent", "Text"],
  "URLSearchParams",
];

const readonly = (names) => Object.fromEntries(names.map((name) => [name, "readonly"]));

module.exports = [
  configs.recommended,
  {
    languageOptions: {
      sourceType: "commonjs",
      globals: readonly(nodeGlobals),
    },
    rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error", "max-len": ["error", 120] },
  },
  {
    // These have functions that run in the browser.
    files: ["tests/report/browser.js", "tests/report/page/*.js"],
    languageOptions: { globals: readonly([...nodeGlobals, ...browserGlobals]) },
  },
  {
    // These share one scope in the page. tsc sees them together, and so it is the one to find undefined names.
    files: ["src/profiler/report/page/*.js"],
    languageOptions: { sourceType: "script" },
    rules: {
      "no-undef": "off",
      "no-unused-vars": ["error", { vars: "local" }],
      "no-restricted-properties": ["error", { property: "innerHTML" }, { property: "insertAdjacentHTML" }],
    },
  },
];
