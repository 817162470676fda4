// Calls of every kind, to functions so small that most samples land in prologues, epilogues and builtins.
// Each function `NAME_x` is called by `NAME` alone.
const spin = require("./spin.js");

const holder = { get top_getter() { return top_getter_leaf(1); } };
function top_getter_leaf(x) { return x + 1; }
function top_plain(x) { return top_plain_leaf(x, 1, 2, 3) + top_plain_leaf(); }
function top_plain_leaf(x) { return x | 0; }
function top_made(x) { this.x = top_made_leaf(x); }
function top_made_leaf(x) { return [x, x]; }
function top_each(x) { return top_each_leaf(x); }
function top_each_leaf(x) { return `${x & 3}`.length; }
function top_bound(a, b) { return top_bound_leaf.call(null, a) + top_bound_leaf.apply(null, [b]); }
function top_bound_leaf(x) { return Math.abs(x); }

const bound = top_bound.bind(null, 1), items = [1, 2];
function top() {
  let sum = 0;
  for (let i = 0; i < 2000; i++) {
    sum += top_plain(i) + holder.top_getter + bound(i) + new top_made(i).x.length;
    items.forEach(top_each);
  }
  return sum;
}
spin(Number(process.argv[2] ?? 300), top);
