// Gives each of three functions as many milliseconds of CPU time as the argument says. With a second argument, it
// says when it has started and goes on until it is killed.
import { checksum, encode, Pricer, type Order } from "./lib";

declare const process: { argv: string[]; cpuUsage(): { user: number; system: number } };

// In a minified script, all that follows this has columns that differ in UTF-8, in UTF-16 and in characters.
const label = "é€🙂🙂🙂🙂🙂🙂🙂🙂🙂";
const orders: Order[] = Array.from({ length: 500 }, (_, id) => ({ id, sku: label + id, quantity: id % 7 }));
const pricer = new Pricer();
let sink = 0;

function used(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

function repeat(work: () => number): void {
  for (const end = used() + Number(process.argv[2]); used() < end; ) sink ^= work();
}

do {
  repeat(() => checksum(50000));
  repeat(() => pricer.total(20000, sink & 7));
  repeat(() => encode(orders));
  console.log(sink, checksum.length, encode.length);
} while (process.argv[3]);
