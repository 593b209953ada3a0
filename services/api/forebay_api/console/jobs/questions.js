// Forms for what a held job waits for.

import { post, upload } from "../api.js";
import { card, el, field, form } from "../dom.js";
import { session } from "../session.js";
import { formOf } from "./upload.js";
import { awaited } from "./wording.js";

function answerField({ key, message, suggestion }) {
  const isZone = key === "timezone";
  const input = el("input", { name: key, value: suggestion, required: true, list: isZone && "zones" });
  const zones = () => ["UTC", ...Intl.supportedValuesOf("timeZone")].map((value) => el("option", { value }));
  return [
    field(message, input, [el("code", {}, key), suggestion && " · filled in with a guess; please check it"]),
    isZone && el("datalist", { id: "zones" }, zones()),
  ];
}

function answerForm(job, onSent) {
  const forFolder = el("input", { type: "checkbox" });
  async function submit(values) {
    const answers = Object.fromEntries([...values].map(([key, value]) => [key, value.trim()]));
    await post(`/jobs/${job.id}/answers`, { answers, for_folder: forFolder.checked });
    await onSent();
  }
  return form({ class: "questions" }, submit,
    job.questions.map(answerField),
    job.folder && el("label", { class: "check" }, forFolder, `Use for this folder (${job.folder}) from now on`),
    el("div", {}, el("button", { class: "primary" }, "Answer and go on")));
}

function companionForm(job, onSent) {
  async function submit(values) {
    await upload(`/jobs/${job.id}/companions`, formOf(values.getAll("file")));
    await onSent();
  }
  return form({ class: "questions" }, submit,
    field(awaited(job).message, el("input", { type: "file", name: "file", multiple: true, required: true })),
    el("div", {}, el("button", { class: "primary" }, "Upload and go on")));
}

export function questions(job, onSent) {
  if (job.status !== "held" || !job.questions.length) return null;
  const title = awaited(job) ? "A file is missing" : "Questions";
  if (!session.may_write) return card(title, job.questions.map((one) => el("p", {}, one.message)));
  return card(title, (awaited(job) ? companionForm : answerForm)(job, onSent));
}
