// Where frames lie along the reel. Its numbers may have gaps; positions do not.

import { clamp } from "./page.js";
import { state } from "./state.js";

const runs = () => state.timeline?.runs ?? [[state.job.first, state.job.last]];

const step = () => state.timeline?.step ?? 1;
const count = ([first, last]) => (last - first) / step() + 1;

export const length = () => runs().reduce((sum, run) => sum + count(run), 0);

/** Of a frame, or of the next after a number that the reel lacks. */
export const positionOf = (number) => runs().reduce((sum, run) => sum + clamp(Math.ceil((number - run[0]) / step()), 0, count(run)), 0);

export function numberAt(position) {
  let left = clamp(position, 0, length() - 1);
  for (const run of runs()) {
    if (left < count(run)) return run[0] + left * step();
    left -= count(run);
  }
}

export const stepped = (number, by) => numberAt(positionOf(number) + by);

export function shotOf(number) {
  const starts = state.timeline?.shots ?? [];
  const next = starts.find((start) => start > number);
  return [starts.findLast((start) => start <= number) ?? state.job.first, next === undefined ? state.job.last : stepped(next, -1)];
}

export const holds = ([first, last], number) => first <= number && number <= last;

/** From in to out, if either is set. The other end is then that of its shot. */
export function marked() {
  const [first, last] = state.range;
  return first === null && last === null ? null : [first ?? shotOf(last)[0], last ?? shotOf(first)[1]];
}
