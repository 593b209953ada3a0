// The highlighted source of a job, a page at a time.

import { jobRoute, remember } from "../address.js";
import { get } from "../api.js";
import { el, fill, form, formatNumber, notice, problem } from "../dom.js";
import { describe } from "./wording.js";

// Neighbouring fields then get hues that are far apart.
const GOLDEN_ANGLE = 137.5;

const meaning = (span) => `${span.field} = ${span.value || "not readable"}`;

/** Control characters would be invisible, or would turn the text round. */
const visible = (text) =>
  text.replace(/(?!\t)[\p{Cc}\p{Cf}]/gu, (one) => `\\u${one.codePointAt(0).toString(16).padStart(4, "0")}`);

function mark(hue, attributes, text) {
  const node = el("mark", attributes, visible(text));
  node.style.setProperty("--hue", hue);
  return node;
}

/** The text, cut wherever a span starts or ends, since spans may overlap. */
function pieces({ text, spans, errors }, hues) {
  // Spans count characters, and JavaScript's strings do not.
  const characters = [...text];
  const edges = [...new Set([0, characters.length, ...spans.flatMap((span) => [span.start, span.end])])];
  const starting = Map.groupBy(spans, (span) => span.start);
  let open = [];
  return edges.sort((a, b) => a - b).map((start, index) => {
    open = [...open, ...(starting.get(start) ?? [])].filter((span) => span.end > start);
    const piece = characters.slice(start, edges[index + 1]).join("");
    if (!open.length) return visible(piece);
    const isWrong = errors.some((error) => open.some((span) => span.field === error.field));
    const title = open.map((span) => `${span.importer}: ${meaning(span)}`).join("\n");
    return mark(hues.get(open[0].field), { title, class: isWrong && "wrong" }, piece);
  });
}

function sourceLine(job, line, hues) {
  return el("div", { class: line.errors.length ? "source-line wrong" : "source-line", "data-line": line.number },
    el("a", { href: jobRoute(job.id, line.number), tabindex: -1 }, line.number),
    el("div", {},
      el("code", {}, pieces(line, hues), line.is_cut && " …"),
      line.errors.map((error) => el("p", { class: "error" }, describe(error)))));
}

function readAs(line, hues) {
  const spans = new Map(line.spans.map((span) => [meaning(span), span]));
  return el("p", { class: "read-as" }, [...spans].map(([text, span]) => mark(hues.get(span.field), {}, text)));
}

/** Returns the `element`, `open(line)` to start with, and `goTo(line)`, which brings it into view. */
export function sourceView(job, signal) {
  const notes = el("div", { class: "stack" });
  const lines = el("div", { class: "source-lines", tabindex: 0, role: "region", "aria-label": "Source lines" },
    el("p", { class: "muted waiting" }, "Reading the file…"));
  const range = el("small");
  const earlier = el("button", { class: "small", disabled: true, onclick: () => turnTo(page.first_line - 1) }, "Earlier");
  const later = el("button", { class: "small", disabled: true, onclick: () => turnTo(page.next_line) }, "Later");
  let page, hues, wanted;

  const find = (number) => page?.lines.find((line) => line.number === number);

  function showPage() {
    const fields = new Set(page.lines.flatMap((line) => line.spans.map((span) => span.field)));
    hues = new Map([...fields].map((name, index) => [name, (50 + index * GOLDEN_ANGLE) % 360]));
    fill(lines, page.lines.map((line) => sourceLine(job, line, hues)));
    const last = page.lines.at(-1)?.number;
    fill(range, last && `Lines ${formatNumber(page.first_line)} to ${formatNumber(last)}`);
    earlier.disabled = page.first_line === 1;
    later.disabled = !page.next_line;
  }

  function choose(line, node) {
    lines.querySelector("[aria-current]")?.removeAttribute("aria-current");
    lines.querySelector(".read-as")?.remove();
    node.ariaCurrent = true;
    node.lastChild.append(readAs(line, hues));
  }

  async function open(number, isChosen) {
    wanted = number;
    if (!find(number)) {
      const loaded = await get(`/jobs/${job.id}/source`, { format: "json", line: number }, signal).catch((error) => {
        fill(notes, problem(error));
        lines.querySelector(".waiting")?.remove();
      });
      if (!loaded || wanted !== number) return;
      page = loaded;
      showPage();
    }
    const node = lines.querySelector(`[data-line="${number}"]`);
    const note = page.note ?? (!node && `The file has no line ${formatNumber(number)}.`);
    fill(notes, note && notice("", note));
    if (!node) return;
    if (isChosen) choose(find(number), node);
    lines.scrollTop = node.offsetTop - lines.clientHeight / 3;
  }

  function turnTo(number) {
    remember({ line: number });
    return open(number, true);
  }

  async function goTo(number) {
    await turnTo(number);
    element.scrollIntoView({ block: "nearest" });
    lines.focus({ preventScroll: true });
  }

  lines.onclick = (event) => {
    const node = event.target.closest(".source-line");
    if (!node || event.ctrlKey || event.metaKey || !getSelection().isCollapsed) return;
    event.preventDefault();
    remember({ line: node.dataset.line });
    choose(find(Number(node.dataset.line)), node);
  };
  const element = el("section", { class: "card source" },
    el("header", { class: "row" },
      el("h2", {}, "Source"),
      range,
      form({ class: "toolbar" }, (values) => turnTo(Number(values.get("line"))),
        el("input", { name: "line", type: "number", min: 1, required: true, placeholder: "Line", "aria-label": "Line" }),
        el("button", { class: "small" }, "Go")),
      earlier,
      later),
    notes,
    lines);
  return { element, open, goTo };
}
