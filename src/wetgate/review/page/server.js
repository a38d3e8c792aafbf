// Talks to wetgate. Addresses are relative, so each carries the token that the page was opened with.

import { state } from "./state.js";

export class Refusal extends Error {}

async function answer(path, options) {
  let response;
  try {
    response = await fetch(`api/${path}`, options);
  } catch {
    throw new Refusal("wetgate review is not running. All earlier decisions are saved; start it again to go on.");
  }
  if (response.ok) return response;
  if (response.status === 403) throw new Refusal("wetgate review has been started again. Open the new address that it printed; all decisions are saved.");
  const told = await response.json().catch(() => ({ problem: `the server answered ${response.status}` }));
  throw new Refusal(told.problem ?? told.detail);
}

const asking = (path, query) => answer(`${path}?${new URLSearchParams(query)}`);

export const get = async (path, query) => (await asking(path, query)).json();

export const getImage = async (path, query) => (await asking(path, query)).blob();

function posting(path, body) {
  const headers = { "Content-Type": "application/json", Edition: state.job.edition };
  return answer(path, { method: "POST", headers, body: JSON.stringify(body) });
}

export const post = async (path, body) => (await posting(path, body)).json();

export const postForFile = async (path, body) => (await posting(path, body)).blob();
