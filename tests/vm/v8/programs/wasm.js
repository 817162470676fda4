// WebAssembly that calls WebAssembly and JavaScript, and then a regular expression.
const spin = require("./spin.js");

const vector = (items) => [items.length, ...items.flat()];
const text = (string) => vector([...Buffer.from(string)]);
const section = (id, bytes) => [id, ...vector(bytes)];
const [GET, SET, TEE, CONST, ADD, SUB, MUL, CALL] = [0x20, 0x21, 0x22, 0x41, 0x6a, 0x6b, 0x6c, 0x10];
const [I32, LOOP, BR_IF, END] = [0x7f, 0x03, 0x0d, 0x0b];

const loop = (factor) => vector([1, 1, I32, LOOP, 0x40, GET, 1, CONST, factor, MUL, GET, 0, ADD, SET, 1,
                                 GET, 0, CONST, 1, SUB, TEE, 0, BR_IF, 0, END, GET, 1, END]);
const outer = vector([0, GET, 0, CALL, 1, GET, 0, CALL, 2, ADD, GET, 0, CALL, 0, ADD, END]);
const bytes = new Uint8Array([
  0, ...Buffer.from("asm"), 1, 0, 0, 0,
  ...section(1, vector([[0x60, 1, I32, 1, I32]])),
  ...section(2, vector([[...text("host"), ...text("back"), 0, 0]])),
  ...section(3, vector([0, 0, 0])),
  ...section(7, vector([[...text("exported"), 0, 3]])),
  ...section(10, vector([loop(31), loop(37), outer])),
  ...section(0, [...text("name"), ...section(0, text("sums")), ...section(1, vector([[1, ...text("named")]]))]),
]);

function back(count) {
  let x = 0;
  for (let i = 0; i < count; i++) x = (Math.imul(x, 31) + i) | 0;
  return x;
}

const { exported } = new globalThis.WebAssembly.Instance(new globalThis.WebAssembly.Module(bytes), { host: { back } })
  .exports;
spin(150, function enter() { return exported(100000); });
spin(50, function match() { return /(a|b)+c\d/.test("ab".repeat(200)); });
