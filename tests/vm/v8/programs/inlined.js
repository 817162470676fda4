// Three functions that are inlined into one loop, and take 50, 30 and 20% of its time.
const spin = require("./spin.js");
const { third } = require("./inlined_module.js");

function first(x) {
  for (let i = 0; i < 500; i++) x = (((x * 3) & 0xffff) * 5 + i) & 0xfffff;
  return x;
}

function second(x) {
  for (let i = 0; i < 300; i++) x = (((x * 3) & 0xffff) * 5 + i) & 0xfffff;
  return x;
}

function middle(x) {
  return second(x); // CALLS second
}

function all(x) {
  for (let i = 0; i < 200; i++) x = third(middle(first(x)));
  return x;
}

let x = 1;
spin(Number(process.argv[2] ?? 500), () => (x = all(x)));
