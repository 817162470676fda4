// Numbers and paths as people read them.

const COUNT_FORMAT = new Intl.NumberFormat("en", { maximumFractionDigits: 1 });

/** A long sample counts for more than one, so counts have fractions. From here on those are clutter. */
const LEAST_WHOLE_COUNT = 100;

/** @param {number} count */
function formatCount(count) {
  return COUNT_FORMAT.format(count < LEAST_WHOLE_COUNT ? count : Math.round(count));
}

/**
 * @param {number} count
 * @param {string} noun
 */
function formatAmount(count, noun) {
  return `${formatCount(count)} ${noun}${formatCount(count) === "1" ? "" : "s"}`;
}

/**
 * @param {number} part
 * @param {number} whole
 */
function formatShare(part, whole) {
  const text = `${(whole ? (100 * part) / whole : 0).toFixed(1)}%`;
  return part && text === "0.0%" ? "<0.1%" : text;
}

/** @param {number} seconds */
function formatTime(seconds) {
  const size = Math.abs(seconds);
  if (size >= 1) return `${seconds.toFixed(2)} s`;
  return `${(seconds * 1000).toFixed(size >= 0.01 || size === 0 ? 0 : 1)} ms`;
}

/** @param {number} bytes */
function formatBytes(bytes) {
  if (bytes < 1e3) return `${bytes} B`;
  return bytes < 1e6 ? `${(bytes / 1e3).toFixed(1)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

/** @param {string} path */
function baseName(path) {
  return path.slice(path.lastIndexOf("/") + 1);
}
