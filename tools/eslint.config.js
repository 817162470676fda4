"use strict";
const { configs } = require("@eslint/js");

const nodeGlobals = ["require", "module", "process", "console", "performance", "Buffer", "__dirname", "setTimeout"];

module.exports = [
  configs.recommended,
  {
    languageOptions: {
      sourceType: "commonjs",
      globals: Object.fromEntries(nodeGlobals.map((name) => [name, "readonly"])),
    },
    rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error", "max-len": ["error", 120] },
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
