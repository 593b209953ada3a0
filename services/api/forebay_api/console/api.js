// Calls the HTTP API. A refusal is thrown as an ApiError that has the server's words.

class ApiError extends Error {
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

/** Leaves out empty values, and repeats the key of an array. */
export function queryString(params) {
  const entries = params instanceof URLSearchParams ? [...params] : Object.entries(params ?? {});
  const pairs = entries.flatMap(([key, values]) => [values].flat().map((value) => [key, value]));
  const text = String(new URLSearchParams(pairs.filter(([, value]) => (value ?? "") !== "")));
  return text && `?${text}`;
}

/** Relative to the page, so that a proxy may serve Forebay under a path. */
export const url = (path, params) => `.${path}${queryString(params)}`;

export const get = (path, params, signal) => call(url(path, params), { signal });
export const post = (path, body, signal) => send("POST", path, body, signal);

export function send(method, path, body, signal) {
  const headers = { "Content-Type": "application/json" };
  return call(url(path), { method, headers, body: JSON.stringify(body), signal });
}

/** Posts a FormData. Unlike fetch, XMLHttpRequest tells what share has been sent. */
export async function upload(path, form, onProgress) {
  const request = new XMLHttpRequest();
  request.upload.onprogress = (event) => onProgress?.(event.loaded / event.total);
  request.open("POST", url(path));
  await new Promise((resolve) => {
    request.onloadend = resolve;
    request.send(form);
  });
  return outcome(request.status, request.responseText);
}

async function call(address, options) {
  let status = 0;
  let text = "";
  try {
    const reply = await fetch(address, options);
    text = await reply.text();
    status = reply.status;
  } catch {
    options.signal?.throwIfAborted();
  }
  return outcome(status, text);
}

function outcome(status, text) {
  if (status >= 200 && status < 300) return text ? JSON.parse(text) : null;
  if (status === 401) dispatchEvent(new Event("signedout"));
  throw new ApiError(status, status ? detailOf(status, text) : "Forebay does not answer.");
}

function detailOf(status, text) {
  try {
    const { detail } = JSON.parse(text);
    return detail.map?.((one) => `${one.loc.at(-1)}: ${one.msg}`).join("; ") ?? detail;
  } catch {
    return `Forebay answered with error ${status}. Its log may say why.`;
  }
}
