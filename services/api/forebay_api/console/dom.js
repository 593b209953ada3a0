// Builds elements. Strings always become text, so nothing that a file holds can become markup.

export * from "./format.js";

const present = (children) => children.flat(Infinity).filter((one) => one || one === 0);

export function el(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (value == null || value === false) continue;
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else node.setAttribute(name, value === true ? "" : value);
  }
  return fill(node, children);
}

/** Replaces a node's children. Arrays are flattened; null and false are left out. */
export function fill(node, ...children) {
  node.replaceChildren(...present(children));
  return node;
}

/** A page's title, which also names the tab, and what stands to its right. */
export function heading(title, ...actions) {
  document.title = `${title} · Forebay`;
  return el("header", { class: "heading" }, el("h1", {}, title), el("div", { class: "row" }, actions));
}

export const card = (title, ...children) =>
  el("section", { class: "card" }, title && el("h2", {}, title), children);

export const empty = (title, ...advice) =>
  el("div", { class: "empty" }, el("h2", {}, title), el("p", {}, advice));

/** `tone` is good, warn, bad, busy, or nothing. */
export const badge = (text, tone = "") => el("span", { class: `badge ${tone}` }, text);

export const notice = (tone, ...children) => el("div", { class: `notice ${tone}` }, children);

/** Of an error or a sentence. A request that was given up is no problem. */
export const problem = (error) =>
  error.name === "AbortError"
    ? ""
    : el("div", { class: "notice bad", role: "alert" }, error.message ?? error);

export const field = (label, control, hint) =>
  el("label", { class: "field" }, el("span", {}, label), control, hint && el("small", {}, hint));

/** `options` are values, or [value, label] pairs. */
export function select(attributes, options, chosen) {
  const pairs = options.map((one) => (Array.isArray(one) ? one : [one, one]));
  const option = ([value, label]) => el("option", { value, selected: value === chosen }, label);
  return el("select", attributes, pairs.map(option));
}

/** A column is its title, or {title, class}: `number` aligns right, `wide` hides on a phone. */
export function table(columns, rows) {
  const cell = (tag) => (content, index) => el(tag, { class: columns[index].class }, content);
  const head = el("tr", {}, columns.map((one) => one.title ?? one).map(cell("th")));
  const body = rows.map((row) => el("tr", {}, row.map(cell("td"))));
  return el("div", { class: "table" }, el("table", {}, el("thead", {}, head), el("tbody", {}, body)));
}

/** Of [name, value] pairs. Those without a value are left out. */
export function facts(pairs) {
  const known = pairs.filter(([, value]) => present([value]).length);
  return el("dl", { class: "facts" }, known.map(([name, value]) => [el("dt", {}, name), el("dd", {}, value)]));
}

/** A form that is disabled while `submit(FormData)` runs, and shows what that throws. */
export function form(attributes, submit, ...children) {
  const fields = el("fieldset", {}, children);
  const outcome = el("div", { class: "outcome" });
  async function onsubmit(event) {
    event.preventDefault();
    const values = new FormData(event.target, event.submitter);
    const focused = document.activeElement;
    fields.disabled = true;
    fill(outcome);
    try {
      await submit(values);
    } catch (error) {
      fill(outcome, problem(error));
    }
    fields.disabled = false;
    if (document.activeElement === document.body) focused.focus();
  }
  return el("form", { ...attributes, onsubmit }, fields, outcome);
}

const sheets = new Map();

/** Loads a style sheet of the console once. */
export function useStyle(path) {
  const load = (resolve) => {
    const href = new URL(path, import.meta.url);
    document.head.append(el("link", { rel: "stylesheet", href, onload: resolve, onerror: resolve }));
  };
  if (!sheets.has(path)) sheets.set(path, new Promise(load));
  return sheets.get(path);
}
