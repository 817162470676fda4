// usage: workers.js COUNT together|in-turn [unstable|loops]
// Each worker compiles `steady` once at each tier. With `unstable`, the first also has `fickle` deoptimised five times.
// Needs --allow-natives-syntax, so that no compilation is left to chance.
const { Worker, isMainThread, workerData } = require("node:worker_threads");

const prepare = new Function("f", "%PrepareFunctionForOptimization(f)");
const optimise = new Function("f", "%OptimizeFunctionOnNextCall(f)");
const deoptimise = new Function("f", "%DeoptimizeFunction(f)");

function steady(count) {
  let sum = 0;
  for (let i = 0; i < count; i++) sum = (sum * 31 + i) & 0xffff;
  return sum;
}

function fickle(count) {
  let sum = 0;
  for (let i = 0; i < count; i++) sum = (sum * 33 + i) & 0xffff;
  return sum;
}

function runOptimised(work) {
  prepare(work);
  work(10);
  optimise(work);
  work(1e7);
}

// Each loop is entered by on-stack replacement.
function loops(count) {
  let sum = 0;
  for (let i = 0; i < count; i++) sum = (sum * 31 + i) & 0xffff;
  for (let i = 0; i < count; i++) sum = (sum * 33 + i) & 0xffff;
  for (let i = 0; i < count; i++) sum = (sum * 35 + i) & 0xffff;
  for (let i = 0; i < count; i++) sum = (sum * 37 + i) & 0xffff;
  return sum;
}

async function main([count, order, extra]) {
  if (extra === "loops") loops(2e7);
  for (let i = 0; i < count; i++) {
    const worker = new Worker(module.filename, { workerData: extra === "unstable" && i === 0 });
    if (order === "in-turn") await new Promise((resolve) => worker.on("exit", resolve));
  }
}

if (isMainThread) {
  main(process.argv.slice(2));
} else {
  runOptimised(steady);
  for (let i = 0; workerData && i < 5; i++) {
    runOptimised(fickle);
    deoptimise(fickle);
  }
}
