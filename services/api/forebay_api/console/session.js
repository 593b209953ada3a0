// Who is signed in, and the page that asks for a token.

import { get, post, send } from "./api.js";
import { badge, card, el, field, fill, form } from "./dom.js";

export let session = null;

export async function loadSession() {
  session = await get("/session");
  document.body.classList.toggle("read-only", !session.may_write);
  const limit = session.privacy && `Shows data up to the privacy level ${session.privacy}`;
  fill(
    document.querySelector(".session"),
    session.needs_token && session.signed_in && [
      el("small", { title: limit }, session.name, session.privacy && ` · ${session.privacy}`),
      !session.may_write && badge("read-only"),
      el("button", { class: "small", onclick: signOut }, "Sign out"),
    ],
  );
}

async function signOut() {
  await send("DELETE", "/session");
  location.reload();
}

export function showSignIn(main) {
  async function signIn(values) {
    await post("/session", { token: values.get("token").trim() });
    location.reload();
  }
  const token = el("input", { name: "token", type: "password", required: true, autocomplete: "current-password" });
  const panel = card(
    null,
    el("h1", {}, "Sign in"),
    form({}, signIn,
      field("Token", token, "Whoever runs this Forebay can give you one."),
      el("button", { class: "primary" }, "Sign in")),
  );
  panel.classList.add("sign-in");
  document.title = "Sign in · Forebay";
  fill(main, panel);
  token.focus();
}
