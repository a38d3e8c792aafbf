// Opens the job. The first frame does not wait for the index; the queue and the timeline do.

import "./commands.js";
import "./readouts.js";
import "./timeline.js";
import { refreshFrame } from "./frames.js";
import { byId, capital, notice } from "./page.js";
import { recall } from "./place.js";
import { soon } from "./polling.js";
import { loadPage, pick, queue } from "./queue.js";
import { Refusal, get } from "./server.js";
import { state, update } from "./state.js";

const LONG_QUEUE = 1000; // cards, beyond which it opens without sure dust

addEventListener("unhandledrejection", (event) => {
  if (event.reason instanceof Refusal) event.preventDefault(); // anything else is a fault, and goes to the console too
  notice(event.reason.message, true);
});

const job = await get("job");
for (const [kind, { colour }] of Object.entries(job.kinds)) {
  document.documentElement.style.setProperty(`--${kind}`, colour);
  byId("all-repairs").before(new Option(`${capital(kind)} repairs`, `kind=${kind}&found=repairs`));
}
const place = recall(job);
update({ job, frame: job.first, radius: Math.max(3, Math.round(job.width / 200)), ...place?.kept });
await loadPage(place?.page, false);
if (!place && queue.total > LONG_QUEUE) {
  byId("filters").elements.show.value = "doubtful";
  await loadPage({}, false);
}
if (!place && state.frame === job.first && !state.selection.length && !state.playing) pick(0);
await refreshFrame();
soon(0);
