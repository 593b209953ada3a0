// What a format reads from a file, or what stands in its way.

import { el, formatNumber, formatTime, notice, plural, table } from "./dom.js";

const COLUMNS = [
  { title: "Line", class: "number" },
  { title: "Time (UTC)", class: "nowrap" },
  { title: "Location", class: "wide" },
  "Variable",
  { title: "Value", class: "number" },
  "Unit",
];

function listed(tone, title, items) {
  const list = el("ul", {}, items.map((item) => el("li", {}, item)));
  return items.length > 0 && notice(tone, el("strong", {}, title), list);
}

const finding = (link) => (one) => [
  one.line && [link(one.line), " "],
  one.field && [el("code", {}, one.field), ": "],
  one.message,
];

const question = (one) => [
  one.message,
  one.suggestion && [" The preview assumes ", el("code", {}, `${one.key}: ${one.suggestion}`), "."],
];

function rows(preview) {
  const cells = (row) => [row.line, formatTime(row.time), row.location, row.variable, formatNumber(row.value), row.unit];
  const where = preview.is_partial ? "the start of the file" : "the file";
  const shown = preview.reading_count > preview.rows.length ? ", starting with these" : "";
  return [
    el("h3", {}, `${plural(preview.reading_count, "reading")} in ${where}${shown}`),
    table(COLUMNS, preview.rows.map(cells)),
  ];
}

function onceSaved(preview) {
  if (preview.conflict) return notice("warn", `It cannot be saved. ${preview.conflict}`);
  const advice = "Later files like this will not be recognised. Add a signature or a file_name.";
  return !preview.is_recognised && notice("warn", advice);
}

export function previewOf(preview, goToLine, maySave) {
  const inFormat = (line) => el("button", { class: "small", onclick: () => goToLine(line) }, `Line ${line}`);
  // No link, since following one would lose the edits.
  const inFile = (line) => `Line ${line},`;
  const reads = !preview.mistakes.length && !preview.error_count;
  return [
    listed("bad", "The format has mistakes", preview.mistakes.map(finding(inFormat))),
    listed("bad", `It finds ${plural(preview.error_count, "error")} in the file`, preview.errors.map(finding(inFile))),
    listed("warn", "Forebay will ask, unless the format says", preview.questions.map(question)),
    listed("", "Warnings", preview.warnings.map(finding(inFile))),
    reads && [maySave && onceSaved(preview), rows(preview)],
  ];
}
