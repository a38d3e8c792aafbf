// Keeps the tab's place across a reload: the frame, the filters, the page of the queue and the view.

import { byId } from "./page.js";
import { thisPage } from "./queue.js";
import { state } from "./state.js";

const KEPT = ["frame", "range", "panel", "view", "grade", "outlines", "loop"];
const form = byId("filters");

/** Sets the filters. Returns what the state held and the queue's page, or null in a new tab. */
export function recall(job) {
  const place = JSON.parse(sessionStorage.getItem(location.pathname));
  if (!place) return null;
  for (const [name, value] of Object.entries(place.filters)) form.elements[name].value = value;
  return { kept: place.kept, page: place.edition === job.edition ? place.page : {} };
}

addEventListener("pagehide", () => {
  if (!state.shown) return;
  const kept = Object.fromEntries(KEPT.map((key) => [key, state[key]]));
  const place = { kept, filters: Object.fromEntries(new FormData(form)), page: thisPage(), edition: state.job.edition };
  sessionStorage.setItem(location.pathname, JSON.stringify(place));
});
