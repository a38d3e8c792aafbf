// Opens the job. The first frame does not wait for the index; the queue and the timeline do.

import "./commands.js";
import "./readouts.js";
import "./timeline.js";
import { look, soon } from "./decisions.js";
import { refreshFrame } from "./frames.js";
import { notice } from "./page.js";
import { loadPage, pick } from "./queue.js";
import { get } from "./server.js";
import { state, update } from "./state.js";

addEventListener("unhandledrejection", (event) => notice(event.reason.message, true));

const job = await get("job");
update({ job, frame: job.first, radius: Math.max(3, Math.round(job.width / 200)) });
await loadPage(0, false);
if (state.frame === job.first && !state.selection.length && !state.playing) pick(0);
await Promise.all([refreshFrame(), look()]);
soon();
