// Unpacks what page_data.c wrote into the page.

/**
 * @typedef {object} Run the head of a JSON report, and the units of its weights
 * @property {string} command
 * @property {number} samples
 * @property {number} frequency
 * @property {number} duration
 * @property {string} sampler
 * @property {string[]} notes
 * @property {"cpu" | "wall"} [time]
 * @property {number} [cpu_time]
 * @property {number | null} [user_time]
 * @property {number | null} [system_time]
 * @property {number} [idle_time]
 * @property {number} [idle_threads]
 * @property {number} period the weight of a usual sample
 * @property {number} second the weight of a second, or 0 if the samples count events
 */

/**
 * @typedef {[file: number, line: number, inlined: string]} Origin
 * @typedef {[size: number, text: string, target: string, origin?: Origin]} Instruction
 * @typedef {{problem: string | null, instructions: Instruction[]}} Listing
 * @typedef {{total: number, top: {value: string, count: number}[]}} TopValues
 * @typedef {{entries?: number, call_targets: TopValues, sizes: TopValues}} Counts
 */

/**
 * @typedef {object} CommonHead
 * @property {string[]} texts
 * @property {{name: string, count: number, asDifferences: boolean}[]} columns
 * @property {Run[]} runs
 * @property {boolean} filtered whether the command line left samples out
 */

/**
 * @typedef {object} ProfileFields
 * @property {"profile"} kind
 * @property {number} tick the columns' unit of time, in seconds
 * @property {number} recompiledOften
 * @property {number} [longestWaiter] the program's own function with the longest waits
 * @property {{name: string, process: string, tid: number, pid: number}[]} threads
 * @property {Record<number, Counts>} counts by function
 * @property {Record<number, Listing>} listings by body
 * @property {boolean} withSource
 * @property {Record<number, Record<number, string>>} sourceLines by file, then by line
 * @property {Record<number, string>} sourceProblems by file
 */

/**
 * @typedef {object} DiffFields
 * @property {"diff"} kind
 * @property {boolean} byShare
 * @property {number[]} samplesPerUnit
 * @property {number} noiseDeviations
 * @property {Record<number, {functionSelf: number, functionTotal: number}>} dispersions by function; 1 if absent
 */

/**
 * @typedef {CommonHead & ProfileFields} ProfileHead
 * @typedef {CommonHead & DiffFields} DiffHead
 * @typedef {Record<string, Int32Array>} Columns by the names in page_data.h
 */

/** @param {string} base64 */
async function inflate(base64) {
  const letters = atob(base64);
  const packed = new Uint8Array(letters.length);
  for (let i = 0; i < letters.length; i++) packed[i] = letters.charCodeAt(i);
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

/**
 * Fills a column from signed LEB128 numbers, and returns where they end.
 * @param {Uint8Array} bytes
 * @param {number} position
 * @param {Int32Array} column
 * @param {boolean} asDifferences
 */
function readColumn(bytes, position, column, asDifferences) {
  for (let i = 0; i < column.length; i++) {
    let value = 0;
    let shift = 0;
    let byte;
    do {
      byte = bytes[position++];
      value |= (byte & 0x7f) << shift;
      shift += 7;
    } while (byte & 0x80);
    if (byte & 0x40 && shift < 32) value |= -1 << shift;
    column[i] = asDifferences && i ? column[i - 1] + value : value;
  }
  return position;
}

/**
 * Fills the column of weights, which are differences too large for 32 bits, and returns where they end.
 * @param {Uint8Array} bytes
 * @param {number} position
 * @param {Float64Array} weights
 */
function readWeights(bytes, position, weights) {
  for (let i = 0, weight = 0; i < weights.length; i++) {
    let scale = 1;
    let byte;
    do {
      byte = bytes[position++];
      weight += (byte & 0x7f) * scale;
      scale *= 0x80;
    } while (byte & 0x80);
    if (byte & 0x40) weight -= scale;
    weights[i] = weight;
  }
  return position;
}

/**
 * The time that so many of a run's usual samples stand for.
 * @param {Run} run
 * @param {number} samples
 */
function secondsOf(run, samples) {
  return (samples * run.period) / run.second;
}

async function loadData() {
  const bytes = await inflate(byId("data").textContent ?? "");
  let position = bytes.indexOf(0);
  /** @type {ProfileHead | DiffHead} */
  const head = JSON.parse(new TextDecoder().decode(bytes.subarray(0, position++)));
  /** @type {Columns} */
  const columns = {};
  let weights = new Float64Array(0);
  for (const { name, count, asDifferences } of head.columns) {
    if (name === "sampleWeight") {
      weights = new Float64Array(count);
      position = readWeights(bytes, position, weights);
      continue;
    }
    columns[name] = new Int32Array(count);
    position = readColumn(bytes, position, columns[name], asDifferences);
  }
  return { head, columns, weights };
}
