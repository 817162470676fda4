// Four kinds of work, and three loops in one function. It prints the time that each really took.

/** @type {Record<string, number>} */
const seconds = {};
let last = performance.now();

/** @param {string} part */
function charge(part) {
  const now = performance.now();
  seconds[part] = (seconds[part] ?? 0) + (now - last) / 1000;
  last = now;
}

/** @param {number} hash */
function step(hash) {
  return (Math.imul(hash, 31) + (hash >>> 7) + (hash % 7919)) | 0;
}

/** @param {number} hash */
function arithmetic(hash) {
  for (let i = 0; i < 1e6; i++) hash = step(hash);
  return hash;
}

const numbers = Array.from({ length: 1e5 }, (_, i) => i);
const orders = numbers.slice(0, 8000).map((id) => ({ id, name: `order ${id}` }));

function closures() {
  return numbers.map((x) => (x * 31) % 1009).filter((x) => x % 3 === 0).length;
}

function codec() {
  return JSON.parse(JSON.stringify(orders)).length;
}

/** @param {number} hash */
function loops(hash) {
  for (let i = 0; i < 2.5e6; i++) hash = (Math.imul(hash, 31) + i) ^ (hash >>> 7); // LINE first
  charge("first");
  for (let i = 0; i < 1.5e6; i++) hash = (Math.imul(hash, 37) + i) ^ (hash >>> 9); // LINE second
  charge("second");
  for (let i = 0; i < 1e6; i++) hash = (Math.imul(hash, 41) + i) ^ (hash >>> 11); // LINE third
  charge("third");
  return hash;
}

let result = 1;
charge("start");
for (const end = last + 1000 * Number(process.argv[2]); last < end; ) {
  result = arithmetic(result);
  charge("arithmetic");
  result += closures();
  charge("closures");
  result += codec();
  charge("codec");
  result = loops(result | 0);
}
console.log(result);
for (const [part, time] of Object.entries(seconds)) console.log("TRUTH", part, time);
