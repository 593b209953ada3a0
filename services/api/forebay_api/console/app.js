// Shows the page that the address names.

import { here } from "./address.js";
import { el, empty, fill, problem, useStyle } from "./dom.js";
import { loadSession, session, showSignIn } from "./session.js";

const links = [...document.querySelectorAll(".masthead nav a")];
let visit = new AbortController();

/** A new element each time, so that a page that was left cannot draw over the next. */
function leave() {
  visit.abort();
  visit = new AbortController();
  const main = el("main", { tabindex: -1 });
  document.querySelector("main").replaceWith(main);
  main.focus({ preventScroll: true });
  return main;
}

async function showPage() {
  const main = leave();
  const { signal } = visit;
  const { name, rest, query } = here();
  const link = links.find((one) => one.hash === `#/${name}`);
  for (const one of links) one.ariaCurrent = one === link ? "page" : null;
  if (!link) return fill(main, empty("There is no such page", "Choose one of those above."));
  document.title = `${link.textContent} · Forebay`;
  try {
    if (!session) await loadSession();
    if (!session.signed_in) return showSignIn(main);
    const [page] = await Promise.all([import(`./pages/${name}.js`), useStyle(`pages/${name}.css`)]);
    signal.throwIfAborted();
    await page.show(main, { rest, query, signal });
  } catch (error) {
    main.append(problem(error));
    if (!signal.aborted && error.status === undefined) reportError(error);
  }
}

addEventListener("hashchange", showPage);
addEventListener("signedout", () => {
  if (!session.signed_in) return;
  session.signed_in = false;
  showSignIn(leave());
});
// Leaving a page gives up its requests, which is no fault.
addEventListener("unhandledrejection", (event) => {
  if (event.reason?.name === "AbortError") event.preventDefault();
});
showPage();
