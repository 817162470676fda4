// What an instrumentation profile counted for a function.

/**
 * @param {string} title
 * @param {TopValues} values
 */
function valuesTable(title, { top, total }) {
  const rows = top.map(({ value, count }) => tableRow(shareCell(count, total), numberCell(formatCount(count)), value));
  return rows.length ? table([">Share", ">Count", title], rows) : "";
}

/**
 * @param {Counts | undefined} counts
 * @returns {Content[]}
 */
function countsTab(counts) {
  if (!counts) return [hint("The instrumentation profile has no record that is surely this function's.")];
  return [
    counts.entries === undefined
      ? hint("The profile has no entry counts.")
      : element("p", {}, `Entered ${formatAmount(counts.entries, "time")}.`),
    valuesTable("Target of indirect calls", counts.call_targets),
    valuesTable("Bytes copied, set or compared", counts.sizes),
  ];
}
