// One function whose three loops take 50, 30 and 20% of its time. usage: node three_loops.js [MILLIONS]
function work(n, x) {
  for (let i = 0; i < 5 * n; i++) x = Math.imul(Math.imul(Math.imul(x, x), x), x) ^ i; // SHARE 50
  for (let i = 0; i < 3 * n; i++) x = Math.imul(Math.imul(Math.imul(x, x), x), x) ^ i; // SHARE 30
  for (let i = 0; i < 2 * n; i++) x = Math.imul(Math.imul(Math.imul(x, x), x), x) ^ i; // SHARE 20
  return x;
}

let x = 1;
for (let round = 0; round < 2000; round++) x = work(10, x);
for (let million = 0; million < Number(process.argv[2] ?? 150); million++) x = work(100000, x);
console.log(x);
