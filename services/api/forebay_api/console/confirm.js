// Asks before a change is made.

import { el, form } from "./dom.js";

/** Runs `act(FormData)` if the user agrees. The dialog stays open to show a refusal. */
export function confirm({ title, verb, tone = "primary", act }, ...content) {
  const close = () => dialog.close();
  const dialog = el(
    "dialog",
    { "aria-label": title, onclose: () => dialog.remove() },
    form({}, (values) => act(values).then(close),
      el("h2", {}, title),
      content,
      el("div", { class: "row choices" },
        el("button", { type: "button", autofocus: true, onclick: close }, "Cancel"),
        el("button", { class: tone }, verb))),
  );
  document.querySelector("main").append(dialog);
  dialog.showModal();
}
