// Fetches frames, keeps the recent ones, and plays them.

import { byId, latestOnly } from "./page.js";
import { holds, marked, shotOf, stepped } from "./reel.js";
import { get, getImage } from "./server.js";
import { state, update, watch } from "./state.js";
import { screenStep } from "./camera.js";

const HELD_PIXELS = 100e6;
const AHEAD = 3; // frames fetched early while playing

const pictures = new Map();
const details = new Map();

function remembered(held, key, most, fetch) {
  const promise = held.get(key) ?? fetch();
  held.delete(key);
  held.set(key, promise);
  promise.catch(() => held.delete(key));
  for (const oldest of held.keys()) if (held.size > most) held.delete(oldest);
  return promise;
}

/** Standing still, every pixel is exact. Playing, a frame is reduced to the screen and compressed. */
async function load(number) {
  const step = state.playing ? screenStep() : 1;
  const query = { ...state.grade, step, exact: !state.playing };
  const trial = state.trial && holds(state.trial.frames, number) ? JSON.stringify(state.trial.strengths) : "";
  const key = JSON.stringify([number, query]);
  const most = Math.max(2 * AHEAD, Math.min(400, (HELD_PIXELS * step * step) / (state.job.width * state.job.height)));
  const [told, picture] = await Promise.allSettled([
    remembered(details, key + trial, most, () => get(`frames/${number}`, { ...query, trial })),
    remembered(pictures, key, most, async () => createImageBitmap(await getImage(`frames/${number}/picture`, query))),
  ]);
  const problem = told.value?.problem ?? told.reason?.message ?? picture.reason?.message;
  return { repairs: [], regions: [], ...told.value, number, step, trial, picture: picture.value, problem };
}

let direction = 1;

const show = latestOnly(async () => {
  const shown = await load(state.frame);
  if (state.shown && shown.number !== state.shown.number) direction = shown.number < state.shown.number ? -1 : 1;
  const adjacent = state.shown && shown.number === stepped(state.shown.number, direction);
  shown.since = shown.number === state.shown?.number ? state.shown.since : performance.now();
  update({ shown });
  if (adjacent && !state.playing && state.frame === shown.number) load(stepped(shown.number, direction));
});

/** After a decision. */
export function refreshFrame() {
  details.clear();
  return show();
}

/** It loops from in to out, or else over the shot. */
async function play(run) {
  const [first, last] = marked() ?? shotOf(state.frame);
  const after = (number) => (state.loop && (number >= last || number < first) ? first : stepped(number, 1));
  let due = performance.now();
  while (run === runs) {
    const from = state.frame;
    if (after(from) === from) return update({ playing: false });
    for (let count = 0, number = from; count < AHEAD; count++) load((number = after(number)));
    await load(after(from));
    due = Math.max(due + 1000 / byId("rate").value, performance.now());
    await new Promise((resolve) => setTimeout(resolve, due - performance.now()));
    if (run !== runs) return;
    if (state.frame !== from) return play(run);
    update({ frame: after(from) });
  }
}

let runs = 0;
watch(["playing", "range", "loop"], () => {
  runs++;
  if (state.playing) play(runs);
});
watch(["frame", "grade", "playing", "trial"], show);
