// Compares the page with the text reports.

import assert from "node:assert/strict";

/** Compares the page's rows with a text table's. `headings` has the table's heading for each column. */
export function assertSameTable(rows, table, headings, where) {
  const ofPage = ({ shown }) => Object.keys(headings).map((column) => shown[column]);
  const ofText = (row) =>
    Object.values(headings).map((heading) => (row[heading] === "-" ? "" : row[heading]));
  assert.ok(rows.length > 0);
  assert.deepEqual(rows.map(ofPage), table.map(ofText), where);
}

export const same = (...names) => Object.fromEntries(names.map((name) => [name, name]));
