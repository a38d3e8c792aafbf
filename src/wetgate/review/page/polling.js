// Keeps the page in step with what is saved, by this tab or any other, and with what is being written.

import { deciding, refresh } from "./decisions.js";
import { latestOnly, notice, some } from "./page.js";
import { get } from "./server.js";
import { state, update, watch } from "./state.js";

const POLL = 1500; // milliseconds between looks for another tab's decisions

let writing = false;
let charted = null;

const look = latestOnly(async () => {
  const [before, wasWriting] = [String(state.tally), writing];
  const told = await get("state");
  if (told.edition !== state.job.edition) return location.reload(); // frames were redone, and their repairs are new
  if (!deciding() && before === String(state.tally) && before !== String(told.tally)) {
    update({ tally: told.tally });
    if (charted) refresh();
  }
  const { running, done, problem } = told.applying;
  if (wasWriting && !running) notice(problem ?? (done ? `Wrote ${some(done, "frame")}.` : "Nothing needed writing."), Boolean(problem));
  writing = running || (writing && !wasWriting);
  update({ progress: told });
  const chart = String([told.tally, told.unapplied]);
  if (charted !== chart) update({ timeline: await get("timeline") });
  charted = chart;
});

let timer;
export function soon(delay) {
  clearTimeout(timer);
  timer = setTimeout(() => look().finally(() => soon(writing ? 300 : POLL)), delay);
}

export function watchWriting() {
  writing = true;
  soon(300);
}

watch(["tally"], () => soon(400));
