// Functions that get their names and scripts in every way. Each takes a few milliseconds.
const vm = require("node:vm");
const { Worker, isMainThread } = require("node:worker_threads");
const spin = require("./spin.js");

function burn() {
  let x = 0;
  for (let i = 0; i < 20000; i++) x = (x * 31 + i) | 0;
  return x;
}
const run = (work) => spin(15, work);

class Shape {
  field = burn();
  constructor() { burn(); }
  area() { return burn() + this.#hidden(); }
  #hidden() { return burn(); }
  get size() { return burn(); }
  static create() { return burn(); }
}

const library = { tools: {} };
library.tools.inferred = function () { return burn(); };
const spelled = { "with spaces /and/a.js:1:2"() { return burn(); }, größe计算𐐀() { return burn(); } };
function* counter() { for (;;) yield burn(); }

function main() {
  const shape = new Shape(), numbers = counter();
  run(() => new Shape());
  run(() => shape.area());
  run(() => shape.area());
  run(() => shape.size);
  run(Shape.create); run(() => burn()); run(() => -burn());
  run(library.tools.inferred);
  Object.values(spelled).forEach(run);
  run(() => numbers.next());
  run(eval("(function evaluated() { return burn(); })"));
  run(new Function("burn", "return function made() { return burn(); }")(burn));

  // V8 keeps a long slice as a view of its string, and a sum of strings as a tree.
  const source = "/* é */\r\n\r\u2028\n  (burn) => function placed() { return burn(); }";
  const filename = `/in a folder/${"x".repeat(20)}`.slice(0, 30) + `/计${process.argv.length > 0}.js`;
  run(vm.runInThisContext(`${" ".repeat(20)}${source}`.slice(20), { filename, lineOffset: 10 })(burn));

  const locals = Array.from({ length: 100 }, (_, i) => `v${i}`);
  run(eval(`(function crowded() { let ${locals}; (() => [${locals}]); return burn(); })`));
}

if (isMainThread) {
  main();
  import("./names é.mjs").then((module) => run(() => module.exported(burn))).then(() => new Worker(module.filename));
} else {
  spin(40, function inWorker() { return burn(); });
}
