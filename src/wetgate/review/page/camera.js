// Which part of the frame is on the screen. Frame coordinates have a pixel's corner at whole numbers.
// `zoom` is a pixel's height on the screen; an anamorphic frame's pixels are wider or narrower.

import { byId, clamp } from "./page.js";
import { state, update } from "./state.js";

const CLOSEST = 48;
const canvas = byId("viewer");

let placed = null; // {x, y, zoom}, or null to fit

const fitting = () => Math.min((canvas.clientWidth - 16) / (state.job.width * state.job.aspect), (canvas.clientHeight - 16) / state.job.height);

export const camera = () => placed ?? { x: state.job.width / 2, y: state.job.height / 2, zoom: fitting() };

export const zoomAcross = () => camera().zoom * state.job.aspect;

export const fitted = () => placed === null;

export const screenStep = () => clamp(Math.round(1 / (camera().zoom * devicePixelRatio)), 1, 16);

export function toScreen(x, y) {
  const at = camera();
  return [(x - at.x) * zoomAcross() + canvas.clientWidth / 2, (y - at.y) * at.zoom + canvas.clientHeight / 2];
}

export function toFrame(x, y) {
  const at = camera();
  return [(x - canvas.clientWidth / 2) / zoomAcross() + at.x, (y - canvas.clientHeight / 2) / at.zoom + at.y];
}

function place(x, y, zoom) {
  placed = { x: clamp(x, 0, state.job.width), y: clamp(y, 0, state.job.height), zoom };
  update({ camera: placed });
}

export function fit() {
  placed = null;
  update({ camera: null });
}

export function zoomBy(factor, [x, y] = [camera().x, camera().y]) {
  const at = camera();
  const zoom = Math.min(at.zoom * factor, CLOSEST);
  if (factor < 1 && zoom <= fitting()) return fit();
  place(x + ((at.x - x) * at.zoom) / zoom, y + ((at.y - y) * at.zoom) / zoom, zoom);
}

export const actualSize = () => place(camera().x, camera().y, 1 / devicePixelRatio);

/** By pixels of the screen. */
export function pan(across, down) {
  const at = camera();
  place(at.x + across / zoomAcross(), at.y + down / at.zoom, at.zoom);
}

function middle({ box: [top, left, bottom, right], path }) {
  return path ? path[path.length >> 1] : [(left + right) / 2, (top + bottom) / 2];
}

export function zoomTo(thing) {
  const [top, left, bottom, right] = thing.box;
  const side = Math.max(thing.path ? 0 : 4 * Math.max(bottom - top, right - left), 120, state.job.width / 10);
  place(...middle(thing), Math.max(canvas.clientHeight / side, fitting()));
}

/** Keeps a close view close, and a whole view whole. */
export function follow(thing) {
  if (placed) place(...middle(thing), placed.zoom);
}
