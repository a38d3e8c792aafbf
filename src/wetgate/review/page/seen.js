// Only what was on the screen when a key was pressed can be decided by it. Decisions teach, so none may be blind.

import { isCurrent, queue } from "./queue.js";
import { same, state, update, watch } from "./state.js";

const GLANCE = 200; // milliseconds. A key that comes sooner after the page has moved on was meant for what was there before.

let movedOn = -Infinity;

/** Runs what brings new cards, or a new frame, straight after a decision. */
export async function movingOn(work) {
  await work();
  movedOn = performance.now();
}

/** Keys wait their turn, so what counts is when one was `pressed`, against the time `since` which a thing has been shown. */
const inTime = (pressed, since) => since <= pressed && pressed >= movedOn + GLANCE;

const frameIsCurrent = () => state.shown.number === state.frame && !state.shown.trial && !state.shown.problem;
const inQueue = (thing) => state.panel === "queue" && isCurrent() && queue.cards.includes(thing);
const onFrame = (thing) => [...state.shown.repairs, ...state.shown.regions].some((each) => (each.kind || each.mark) && same(each, thing));

export const frameWasSeen = (pressed) => frameIsCurrent() && inTime(pressed, state.shown.since);

export const wasSeen = (thing, pressed) =>
  (inQueue(thing) && inTime(pressed, thing.since)) || (frameWasSeen(pressed) && onFrame(thing));

watch(["shown", "pages", "panel"], () => {
  const selection = state.selection.filter((each) => (state.panel === "queue" && queue.cards.includes(each)) || (state.shown && onFrame(each)));
  if (selection.length < state.selection.length) update({ selection });
});
