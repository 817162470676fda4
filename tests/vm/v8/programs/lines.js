// One function whose three loops take 50, 30 and 20% of its time, in any tier.
const spin = require("./spin.js");

function work(n, x) {
  for (let i = 0; i < 5 * n; i++) x = (((x * 3) & 0xffff) * 5 + 1000) & 0xfffff; // SHARE 50
  for (let i = 0; i < 3 * n; i++) x = (((x * 3) & 0xffff) * 5 + 1000) & 0xfffff; // SHARE 30
  for (let i = 0; i < 2 * n; i++) x = (((x * 3) & 0xffff) * 5 + 1000) & 0xfffff; // SHARE 20
  return x;
}

let x = 1;
spin(Number(process.argv[2] ?? 400), () => (x = work(1500 + (x % 700), x)));
