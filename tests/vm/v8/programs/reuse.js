// Functions that differ only in their names, each freed before the next is made. usage: node --expose-gc reuse.js
const spin = require("./spin.js");

function witness0(x) { for (let i = 0; i < 3000; i++) x = (x * 31 + i) | 0; return x; }
function witness1(x) { for (let i = 0; i < 3000; i++) x = (x * 31 + i) | 0; return x; }

function runOne(number) {
  const source = `return function made${number}() { for (let i = 0; i < 50; i++) witness${number % 2}(i); }`;
  spin(5, new Function("witness0", "witness1", source)(witness0, witness1));
}

for (let number = 100; number < 100 + Number(process.argv[2] ?? 60); number++) {
  runOne(number);
  globalThis.gc({ type: "major", execution: "sync", flavor: "last-resort" });
}
