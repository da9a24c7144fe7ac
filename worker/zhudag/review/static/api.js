// Requests to the server. A refusal becomes an Error with its message and `status`.

import { query } from "./dom.js";

async function request(path, options) {
  let response;
  try {
    response = await fetch(new URL(`api/${path}`, location.origin + location.pathname), options);
  } catch {
    throw new Error("The server does not answer. Check that zhudag review is running, then try that step again.");
  }
  const answer = await response.json().catch(() => ({ error: `The server failed (${response.status}). See its log.` }));
  if (answer.error) throw Object.assign(new Error(answer.error), { status: response.status });
  return answer;
}

export const get = (name, fields = {}) => request(`${name}?${query(fields)}`);

export const post = (name, fields = {}) =>
  request(name, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(fields) });
