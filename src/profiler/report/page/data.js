// Unpacks what page_data.c wrote into the page.

/**
 * @typedef {object} Run the head of a JSON report, and the units of its weights
 * @property {string} command
 * @property {number} samples
 * @property {number} frequency
 * @property {number} duration
 * @property {string} sampler
 * @property {string[]} notes
 * @property {"program" | "machine"} view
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
 * @typedef {[file: number, first: number, last: number]} Span
 * @typedef {[size: number, text: string, target: string, origin?: Origin]} Instruction
 * @typedef {{problem: string | null, instructions: Instruction[]}} Listing
 * @typedef {{total: number, top: {value: string, count: number}[]}} TopValues
 * @typedef {{entries?: number, call_targets: TopValues, sizes: TopValues}} Counts
 */

/**
 * @typedef {object} CommonHead
 * @property {string[]} texts
 * @property {{name: string, count: number, asDifferences: boolean, constant?: number}[]} columns
 * @property {Run[]} runs
 * @property {string | null} viewNote a sentence on the view, if there is another
 * @property {string | null} filter a sentence on what the command line left out
 * @property {number[]} foldable the functions of runtimes and libraries that are on many stacks
 */

/**
 * @typedef {object} ProfileFields
 * @property {"profile"} kind
 * @property {number} tick the columns' unit of time, in seconds
 * @property {number} recompiledOften
 * @property {number} [longestWaiter] the program's own function with the longest waits
 * @property {{name: string, process: string, tid: number, pid: number}[]} threads
 * @property {Record<number, Counts>} counts by function
 * @property {boolean} withSource
 * @property {Record<number, Record<number, string>>} sourceLines by file, then by line
 * @property {Record<number, Span[]>} definitions by function, for those whose samples have no lines
 * @property {Record<number, string>} sourceProblems by file: why it has no text, or why that may be wrong
 */

/**
 * @typedef {object} DiffFields
 * @property {"diff"} kind
 * @property {boolean} byShare
 * @property {number[]} samplesPerUnit
 * @property {number} noiseDeviations
 * @property {number[][]} doubts sets of functions in which it is unsure which old one is which new one
 * @property {Record<number, {functionSelf: number, functionTotal: number}>} dispersions by function; 1 if absent
 */

/**
 * @typedef {CommonHead & ProfileFields} ProfileHead
 * @typedef {CommonHead & DiffFields} DiffHead
 * @typedef {Record<string, Int32Array>} Columns by the names in page_data.h
 * @typedef {Uint8Array<ArrayBuffer>} Bytes
 */

const GZIP_TRAILER_SIZE = 8;

/** @param {string} base64 */
function decodeBase64(base64) {
  // Browsers have had this, which is much faster, since 2025.
  if ("fromBase64" in Uint8Array) return /** @type {(text: string) => Bytes} */ (Uint8Array.fromBase64)(base64);
  const letters = atob(base64);
  const packed = new Uint8Array(letters.length);
  for (let i = 0; i < letters.length; i++) packed[i] = letters.charCodeAt(i);
  return packed;
}

/**
 * Gives the bytes that an element holds as gzip and base64, and their checksum.
 * @param {string} id
 */
async function unpack(id) {
  const packed = decodeBase64(byId(id).textContent ?? "");
  const trailer = new DataView(packed.buffer, packed.length - GZIP_TRAILER_SIZE);
  const [checksum, size] = [trailer.getUint32(0, true), trailer.getUint32(4, true)];
  // A Blob or a Response would be shorter, but they copy the bytes, and send them through another process.
  const source = new ReadableStream({
    start(controller) {
      controller.enqueue(packed);
      controller.close();
    },
  });
  const reader = source.pipeThrough(new DecompressionStream("gzip")).getReader();
  const bytes = new Uint8Array(size);
  for (let position = 0, part; !(part = await reader.read()).done; position += part.value.length)
    bytes.set(part.value, position);
  return { bytes, checksum: checksum.toString(36) };
}

/**
 * Fills a column from signed LEB128 numbers, and returns where they end.
 * @param {Uint8Array} bytes
 * @param {number} position
 * @param {Int32Array} column
 * @param {boolean} asDifferences
 */
function readColumn(bytes, position, column, asDifferences) {
  const kept = asDifferences ? -1 : 0;
  for (let i = 0, last = 0; i < column.length; i++) {
    let byte = bytes[position++];
    let value = byte & 0x7f;
    let shift = 7;
    for (; byte & 0x80; shift += 7) {
      byte = bytes[position++];
      value |= (byte & 0x7f) << shift;
    }
    if (shift < 32) value = (value << (32 - shift)) >> (32 - shift);
    column[i] = last = ((last & kept) + value) | 0;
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
  const { bytes, checksum } = await unpack("data");
  let position = bytes.indexOf(0);
  /** @type {ProfileHead | DiffHead} */
  const head = JSON.parse(new TextDecoder().decode(bytes.subarray(0, position++)));
  /** @type {Columns} */
  const columns = {};
  let weights = new Float64Array(0);
  for (const { name, count, asDifferences, constant } of head.columns) {
    if (name === "sampleWeight") weights = new Float64Array(count);
    else columns[name] = new Int32Array(count);
    const column = columns[name] ?? weights;
    if (constant) column.fill(constant);
    if (constant !== undefined) continue;
    if (name === "sampleWeight") position = readWeights(bytes, position, weights);
    else position = readColumn(bytes, position, column, asDifferences);
  }
  return { head, columns, weights, checksum };
}

/** @returns {Promise<Record<number, Listing>>} by body */
async function loadListings() {
  return JSON.parse(new TextDecoder().decode((await unpack("listings")).bytes));
}
