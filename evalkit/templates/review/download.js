// The table as CSV, in the form in which the kit writes it.
function csvCell(cell) {
  const text = String(cell ?? "");
  const isFormula = /^'*\s*[=+\-@]/.test(text) && !/^([-+]?\d[\d,]*(\.\d+)?|-)$/.test(text);
  return `"${isFormula ? "'" : ""}${text.replaceAll('"', '""')}"`;
}

function rowOf(doc) {
  if (!doc.work) return doc.cells;
  const cells = { ...kind.cells(doc, answerOf(doc), isChecked(doc)), checked: isChecked(doc) ? "yes" : "started" };
  const changed = new Map(Object.entries(cells).map(([name, cell]) => [data.titles[name], cell]));
  return doc.cells.map((cell, n) => (n < data.hers ? cell : changed.get(data.header[n]) ?? cell));
}

function download() {
  const lines = [data.header, ...data.documents.map(rowOf)].map((row) => `${row.map(csvCell).join(",")}\n`);
  const address = URL.createObjectURL(new Blob(["\ufeff", ...lines], { type: "text/csv" }));
  el("a", { href: address, download: "corrected.csv" }).click();
  isUnsaved = false;
  const started = docs.filter((doc) => stateOf(doc) === "started").length;
  say(started ? `${started} started documents are not checked, so no model will learn from them. Show "started" to finish them.` : "");
}
