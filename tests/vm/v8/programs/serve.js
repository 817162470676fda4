// Says when it is hot, and works until it is killed.
const spin = require("./spin.js");

function serve() {
  let x = 0;
  for (let i = 0; i < 100000; i++) x = (Math.imul(x, 31) + i) | 0;
  return x;
}

spin(50, serve);
console.log("hot");
spin(60000, serve);
