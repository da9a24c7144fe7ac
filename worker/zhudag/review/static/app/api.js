// Requests to the server. A refusal becomes an Error with its message and `status`.

import { query } from "./dom.js";

export const apiUrl = (path) => new URL(`api/${path}`, location.origin + location.pathname);

async function request(path, options) {
  let response;
  try {
    response = await fetch(apiUrl(path), options);
  } catch {
    throw new Error("The server does not answer. Check that zhudag review is running, then try that step again.");
  }
  if (response.ok) return response;
  const answer = await response.json().catch(() => ({ error: `The server failed (${response.status}). See its log.` }));
  throw Object.assign(new Error(answer.error), { status: response.status });
}

export const getFile = (name, fields) => request(`${name}?${query(fields)}`);

export const get = async (name, fields = {}) => (await getFile(name, fields)).json();

/** Those who listen for "step" are told its name, and the reviewer's `history` unless it was refused. */
export async function post(name, fields = {}) {
  const headers = { "Content-Type": "application/json" };
  let answer;
  try {
    answer = await (await request(name, { method: "POST", headers, body: JSON.stringify(fields) })).json();
    return answer;
  } finally {
    dispatchEvent(new CustomEvent("step", { detail: { name, history: answer?.history } }));
  }
}
