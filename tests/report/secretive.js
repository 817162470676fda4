// Puts its argument wherever V8 would report it as a name.
const vm = require("node:vm");

const secret = process.argv[2].split("=")[1];
const body = "let sum = 0; for (let i = 0; i < 999; i++) sum += i / 2; return sum";

/** @param {() => unknown} work */
function spin(work) {
  for (const start = Date.now(); Date.now() - start < 30; ) work();
}

process.title = `app ${secret}`;
const pattern = new RegExp(`(?:${secret}|a+b)+\n1234 10 ${secret}`, "g");
spin(() => "aaaaaaaaaaaaaaaac".repeat(50).replace(pattern, ""));
for (const filename of [`https://me:${secret}@host/a.js?${secret}`, `login("${secret}") / 2`])
  spin(vm.runInThisContext(`(function named() { ${body} })`, { filename }));
import(`data:text/javascript,export default function () { "${secret}"; ${body} }`).then((it) => spin(it.default));
