// The reel from end to end: repairs on each frame, cuts, frames that need attention, unreadable and signed-off ones, and the playhead.

import { byId, clamp, colour, sharpContext } from "./page.js";
import { length, marked, numberAt, positionOf } from "./reel.js";
import { state, update, watch } from "./state.js";

const canvas = byId("timeline");
const [SIDE, TOP, BOTTOM] = [12, 2, 18]; // margins

function draw() {
  if (!state.job) return;
  const context = sharpContext(canvas);
  const [width, height, frames] = [canvas.clientWidth - 2 * SIDE, canvas.clientHeight - TOP - BOTTOM, length()];
  const xOf = (number) => SIDE + (positionOf(number) * width) / frames;
  const frameWidth = Math.max(width / frames, 2);
  const fill = (tone, ...rectangle) => Object.assign(context, { fillStyle: tone }).fillRect(...rectangle);
  fill(colour("panel"), 0, 0, canvas.clientWidth, canvas.clientHeight);
  fill(colour("stage"), SIDE, TOP, width, height);

  const { repairs = {}, shots = [], attention = [], unreadable = [], signed_off: signed = [] } = state.timeline ?? {};
  const stacked = Object.entries(repairs);
  const totals = stacked[0]?.[1].map((_, at) => stacked.reduce((sum, [, counts]) => sum + counts[at], 0)) ?? [];
  const [scale, bar] = [(height - 6) / Math.max(1, ...totals), width / totals.length];
  context.globalAlpha = 0.55;
  totals.forEach((_, at) => {
    let top = TOP + height;
    for (const [kind, counts] of stacked) {
      top -= counts[at] * scale;
      fill(colour(kind), SIDE + at * bar, top, bar - (bar > 4), counts[at] * scale);
    }
  });
  context.globalAlpha = 1;
  for (const start of shots.slice(1)) fill("#ddd", xOf(start) - 1, TOP, 1, shots.length > width / 12 ? 5 : height);
  for (const { frames: [first, last], damage } of attention) {
    fill(colour(damage ? "attention" : "near"), xOf(first), TOP, xOf(last) - xOf(first) + frameWidth, damage ? 9 : 4);
  }
  for (const number of unreadable) fill(colour("reject"), xOf(number), TOP, frameWidth, height);
  for (const number of signed) fill(colour("accept"), xOf(number), TOP + height, frameWidth, 3);

  const range = marked();
  if (range) {
    const [from, to] = [xOf(range[0]), xOf(range[1]) + frameWidth];
    fill("#101010b0", SIDE, TOP, from - SIDE, height);
    fill("#101010b0", to, TOP, SIDE + width - to, height);
    fill("#fff", from, TOP, to - from, 2);
  }
  const labels = Math.min(frames, Math.floor(width / 130) + 1);
  context.fillStyle = colour("quiet");
  for (let at = 0; at < labels; at++) {
    const number = numberAt(Math.round((at * (frames - 1)) / Math.max(1, labels - 1)));
    const wide = context.measureText(number).width;
    context.fillText(number, clamp(xOf(number) + (frameWidth - wide) / 2, SIDE, SIDE + width - wide), TOP + height + 14);
  }
  fill("#ffffff30", xOf(state.frame), TOP, frameWidth, height);
  fill("#fff", xOf(state.frame) + frameWidth / 2 - 1, 0, 2, TOP + height + 3);
}

function scrub(event) {
  const position = Math.floor(((event.offsetX - SIDE) / (canvas.clientWidth - 2 * SIDE)) * length());
  update({ frame: numberAt(position), selection: [] });
}

canvas.title =
  "Repairs on each frame, in the colours of their cards; cuts (white); large damage left (yellow); held back (grey); unreadable (red); signed off (green)";
canvas.onpointerdown = (event) => {
  canvas.setPointerCapture(event.pointerId);
  scrub(event);
};
canvas.onpointermove = (event) => canvas.hasPointerCapture(event.pointerId) && scrub(event);
watch(["timeline", "frame", "range"], draw);
new ResizeObserver(draw).observe(canvas);
