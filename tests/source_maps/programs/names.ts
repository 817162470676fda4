// Every way to name a function. Each line that defines one says what it is to be called.
declare const process: { cpuUsage(): { user: number; system: number } };
type Work = (count: number) => unknown;

function spin(milliseconds: number): number { // defines spin
  let now = 0;
  for (let end = 0; !end || now < end; end ||= now + milliseconds * 1000) {
    const { user, system } = process.cpuUsage();
    now = user + system;
  }
  return now;
}

function plain<T>(first: number): number { return spin(first); } // defines plain
const arrow = (second: number): number => spin(second); // defines arrow
const typed: Work = third => spin(third); // defines typed
const bare = () => spin(8); // defines bare
const waiting = async (...rest: number[]) => spin(rest[0]); // defines waiting
const unnamed = function (fourth: number) { return spin(fourth); }; // defines unnamed
const outer = function inner(fifth: number): number { return spin(fifth); }; // defines inner
const größe = (sixth: number) => spin(sixth); // defines größe

class Shape {
  handler = (seventh: number) => spin(seventh); // defines handler
  constructor(private width: number) { spin(width); } // defines Shape
  get size(): number { return spin(this.width); } // defines get size
  #hidden(eighth: number) { return spin(eighth); } // defines #hidden
  area( // defines area
    ninth: number,
  ) {
    return this.#hidden(ninth) + this.size;
  }
  static make(tenth: number) { return new Shape(tenth); } // defines make
}

class Square {
  area(side: number) { return spin(side); } // defines area
}

const table = {
  method(eleventh: number) { return spin(eleventh); }, // defines method
  "with-dash": (twelfth: number) => spin(twelfth), // defines with-dash
  later: null as Work | null,
};
table.later = function (thirteenth: number) { return spin(thirteenth); }; // defines table.later

const shape = new Shape(1);
const all: Work[] = [
  plain, arrow, typed, bare, waiting, unnamed, outer, größe, Shape.make, shape.handler, shape.area.bind(shape),
  new Square().area, table.method, table["with-dash"], table.later,
  (parameter: number) => spin(parameter), // defines (anonymous)
  function (neighbour: number) { return spin(neighbour); }, // defines (anonymous)
];
for (const work of all) work(8);
