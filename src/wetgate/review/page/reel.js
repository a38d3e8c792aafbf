// Where frames lie along the reel. Its numbers may have gaps; positions do not.

import { clamp } from "./page.js";
import { state } from "./state.js";

const runs = () => state.timeline?.runs ?? [[state.job.first, state.job.last]];

export const length = () => runs().reduce((sum, [first, last]) => sum + last - first + 1, 0);

/** Of a frame, or of the next after a number that the reel lacks. */
export const positionOf = (number) => runs().reduce((sum, [first, last]) => sum + clamp(number - first, 0, last - first + 1), 0);

export function numberAt(position) {
  let left = clamp(position, 0, length() - 1);
  for (const [first, last] of runs()) {
    if (left <= last - first) return first + left;
    left -= last - first + 1;
  }
}

export const stepped = (number, by) => numberAt(positionOf(number) + by);

export function shotOf(number) {
  const starts = state.timeline?.shots ?? [];
  const next = starts.find((start) => start > number);
  return [starts.findLast((start) => start <= number) ?? state.job.first, next === undefined ? state.job.last : stepped(next, -1)];
}

/** From in to out, if either is set. */
export function marked() {
  const [first, last] = state.range;
  return first === null && last === null ? null : [first ?? state.job.first, last ?? state.job.last];
}
