// Four functions whose time lies in builtins, and one whose time does not. It prints what each really took.

const keys = Array.from({ length: 30000 }, (_, i) => `key ${(i * 7919) % 30011}`);
const table = new Map(keys.map((key, i) => [key, i]));
const orders = keys.slice(0, 8000).map((name, id) => ({ id, name }));
const text = keys.join(" ");

function lookups() {
  let sum = 0;
  for (let round = 0; round < 4; round++) for (const key of keys) sum += table.get(key) ?? 0;
  return sum;
}

function codec() {
  let size = 0;
  for (let round = 0; round < 6; round++) size += JSON.stringify(orders).length; // LINE encodes
  return size;
}

function matching() {
  return text.replace(/\d+7\b/g, "seven").length;
}

function sorting() {
  return keys.slice(0, 12000).sort().length;
}

function arithmetic() {
  let hash = 1;
  for (let i = 0; i < 2e6; i++) hash = (Math.imul(hash, 31) + i) ^ (hash >>> 7);
  return hash;
}

/** In seconds. Before node 23 there is no clock of a thread's CPU time. */
function now() {
  const usage = process.threadCpuUsage?.();
  return usage ? (usage.user + usage.system) / 1e6 : performance.now() / 1000;
}

const seconds = new Map([lookups, codec, matching, sorting, arithmetic].map((part) => [part, 0]));
let result = 0;
for (let last = now(), end = last + Number(process.argv[2]); last < end; ) {
  for (const [part, taken] of seconds) {
    result ^= part();
    const start = last;
    last = now();
    seconds.set(part, taken + last - start);
  }
}
console.log(result);
for (const [part, taken] of seconds) console.log("TRUTH", part.name, taken);
