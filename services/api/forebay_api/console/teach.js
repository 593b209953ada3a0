// Edits a format for a job's file beside its preview, then saves it and retries the job.

import { get, post } from "./api.js";
import { card, el, field, fill, form, notice, problem, useStyle } from "./dom.js";
import { session } from "./session.js";
import { previewOf } from "./teach-preview.js";

const PAUSE_MS = 400;
const NAME_LINE = /^name:.*$/m;

export async function mount(container, job, { signal, onRetried }) {
  const show = (...content) => fill(container, card("Teach Forebay this format", content));
  show(el("p", { class: "muted" }, "Looking at the file…"));
  try {
    await useStyle("teach.css");
    const maySave = session.privacy == null;
    const saved = maySave && (await formatThatRead(job, signal));
    const lesson = saved || (await get(`/jobs/${job.id}/suggestion`, {}, signal));
    show(introduction(lesson), workbench(job, lesson, maySave, signal, onRetried));
  } catch (error) {
    show(problem(error));
  }
}

/** The home's format that rejected the file, if it was one. */
async function formatThatRead(job, signal) {
  const { items } = await get("/formats", {}, signal);
  const name = items.find((one) => job.importers.includes(one) || one === job.settings.format);
  return name && get(`/formats/${encodeURIComponent(name)}`, {}, signal);
}

function introduction(lesson) {
  if (lesson.problem) return notice("warn", `Nothing could be suggested. ${lesson.problem}`);
  const text = lesson.version
    ? `This is the saved format “${lesson.name}”. Saving changes it for all later files.`
    : "This format is a suggestion. Edit it until the preview shows what the file means.";
  return el("p", { class: "muted" }, text);
}

function workbench(job, lesson, maySave, signal, onRetried) {
  const editor = el("textarea", { spellcheck: "false", wrap: "off", "aria-label": "Format" }, lesson.yaml);
  const numbers = el("pre", { "aria-hidden": "true" });
  const name = el("input", { value: lesson.name, maxlength: 60, required: true });
  const result = el("div", { class: "stack teach-preview", "aria-live": "polite" });
  let saved = lesson.version && lesson;
  let timer, asking;

  function number() {
    fill(numbers, editor.value.split("\n").map((_, index) => index + 1).join("\n"));
    numbers.scrollTop = editor.scrollTop;
  }

  function goToLine(line) {
    const lines = editor.value.split("\n");
    const end = lines.slice(0, line).join("\n").length;
    editor.setSelectionRange(end - (lines[line - 1] ?? "").length, end);
    editor.focus();
  }

  function present(content) {
    fill(result, content).removeAttribute("aria-busy");
  }

  async function refresh() {
    asking = new AbortController();
    const stop = AbortSignal.any([signal, asking.signal]);
    const draft = { yaml: editor.value, name: name.value.trim() || null };
    try {
      present(previewOf(await post(`/jobs/${job.id}/preview`, draft, stop), goToLine, maySave));
    } catch (error) {
      if (!stop.aborted) present(problem(error));
    }
  }

  function edited() {
    number();
    asking?.abort();
    result.setAttribute("aria-busy", "true");
    clearTimeout(timer);
    timer = setTimeout(refresh, PAUSE_MS);
  }

  async function save() {
    const wanted = { name: name.value.trim(), yaml: editor.value, job_id: job.id };
    const replaces = saved?.name === wanted.name ? saved.version : null;
    saved = await post("/formats", { ...wanted, replaces });
    return saved.name;
  }

  async function submit(values) {
    // A second line tells a definition from a name.
    const format = values.has("once") ? `${editor.value}\n#` : await save();
    onRetried(await post(`/jobs/${job.id}/retry`, { settings: { format } }));
  }

  editor.addEventListener("input", edited);
  editor.addEventListener("scroll", () => (numbers.scrollTop = editor.scrollTop));
  name.addEventListener("input", () => {
    editor.value = editor.value.replace(NAME_LINE, () => `name: ${JSON.stringify(name.value.trim())}`);
    edited();
  });
  number();
  if (lesson.preview) present(previewOf(lesson.preview, goToLine, maySave));
  else refresh();

  return [
    el("div", { class: "teach-panes" }, el("div", { class: "teach-editor" }, numbers, editor), result),
    form(
      { class: "toolbar" },
      submit,
      maySave && [field("Name", name), el("button", { class: "primary" }, "Save and retry")],
      el("button", { name: "once", formnovalidate: true }, "Use for this file only"),
    ),
  ];
}
