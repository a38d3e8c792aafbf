// The pointer on the frame: selecting, panning, wiping, and marking by hand.

import { camera, fitted, pan, toFrame, zoomBy, zoomTo } from "./camera.js";
import { deciding, keepOut, mark } from "./decisions.js";
import { byId, clamp, framesOf, notice } from "./page.js";
import { holds, marked, shotOf } from "./reel.js";
import { drawing, isSelected, same, state, update, watch } from "./state.js";
import { course, overlay, redraw } from "./viewer.js";

const canvas = byId("viewer");
const SLACK = 5; // pixels of the screen: a shorter drag is a click, and a click this near a thing is on it
const DOUBLE_CLICK = 500; // milliseconds

const DRAWN = { lasso: "Drag around", brush: "Brush over" };
const HINTS = {
  speck: () => "Click a speck, or drag to brush it. [ and ] size the brush.",
  scratch: () => `Drag along the scratch. It is repaired on ${framesOf(scratchFrames())}, wherever it is seen. In and out set the frames.`,
  gate: () => `Brush all that the hair or spot sweeps. It is repaired on ${framesOf(gateFrames())}, wherever it is seen.`,
  rebuild: () => `${DRAWN[state.shape]} the damage. It is rebuilt from the two nearest frames.`,
  reveal: () => `${DRAWN[state.shape]} the damage. The chosen frame is aligned, and shows through.`,
  keepOut: () => `Drag a box in which nothing may change on ${framesOf(keptFrames())}. In and out set the frames.`,
};

/** From in to out within this shot, or else this frame alone. */
function scratchFrames() {
  const [{ number }, range] = [state.shown, marked()];
  const shot = shotOf(number);
  return range && holds(range, number) ? [Math.max(range[0], shot[0]), Math.min(range[1], shot[1])] : [number, number];
}

const keptFrames = () => marked() ?? shotOf(state.shown.number);

function gateFrames() {
  const [{ number }, { first, last }] = [state.shown, state.job];
  return { reel: [first, last], range: marked() }[state.scope] ?? shotOf(number);
}

const thisFrame = () => [state.shown.number, state.shown.number];

function boxOf(stroke) {
  const [[x0, y0], [x1, y1]] = [stroke[0], stroke.at(-1)];
  return [Math.min(y0, y1), Math.min(x0, x1), Math.max(y0, y1), Math.max(x0, x1)].map(Math.round);
}

function thingAt([x, y]) {
  const slack = SLACK / camera().zoom;
  const isUnder = (thing) => {
    const [top, left, bottom, right] = thing.box;
    if (y < top - slack || y > bottom + slack || x < left - slack || x > right + slack) return false;
    if (!thing.path) return true;
    const [{ along, across, width }, point] = [course(thing), [x, y]];
    const nearest = thing.path.reduce((a, b) => (Math.abs(a[along] - point[along]) < Math.abs(b[along] - point[along]) ? a : b));
    return Math.abs(point[across] - nearest[across]) <= width / 2 + slack + Math.min(bottom - top, right - left) / thing.path.length;
  };
  const [top] = state.shown.repairs.filter(isUnder).sort((a, b) => !a.mark - !b.mark || a.pixels - b.pixels); // marks lie over the rest
  return top ?? state.shown.regions.find((each) => each.mark && !each.lock && isUnder(each));
}

function choose(point, adding) {
  const thing = thingAt(point);
  const others = adding ? state.selection.filter((each) => !thing || !same(each, thing)) : [];
  update({ selection: thing && !(adding && isSelected(thing)) ? [...others, thing] : others });
}

function finish(stroke, dragged) {
  const points = (dragged ? stroke : stroke.slice(0, 1)).map((point) => point.map((each) => Math.round(10 * each - 5) / 10));
  if (!dragged && drawing() !== "brush") return;
  if (state.tool === "speck") return mark(dragged ? "brush" : "click", thisFrame(), points);
  if (state.tool === "gate") return mark("gate", gateFrames(), points);
  if (state.tool === "rebuild" || state.tool === "reveal") return mark(state.tool, thisFrame(), points);
  if (state.tool === "scratch") return mark("line", scratchFrames(), points);
  if (state.tool === "keepOut") return keepOut(keptFrames(), boxOf(stroke));
  const [top, left, bottom, right] = boxOf(stroke);
  const within = ({ box }) => box[0] >= top && box[1] >= left && box[2] <= bottom && box[3] <= right;
  update({ selection: state.shown.repairs.filter(within) });
}

function pause() {
  if (state.playing) update({ playing: false, frame: state.shown.number });
}

/** The second click of a double one finds the first being saved. */
export function markWholeFrame() {
  pause();
  if (!deciding()) mark(state.tool, thisFrame(), [], "frame");
}

const corners = ([x0, y0], [x1, y1]) => [[x0, y0], [x1, y0], [x1, y1], [x0, y1]];

/** For the keyboard: marks at the middle of the view. A line or a box takes two presses, and a lasso is a box. */
export function markAtMiddle() {
  if (fitted()) return notice("Zoom in with +, and Enter marks the cross in the middle.");
  const point = [camera().x, camera().y];
  const begun = overlay.stroke;
  overlay.stroke = begun || drawing() === "brush" ? null : [point, point];
  redraw();
  if (begun) finish(drawing() === "lasso" ? corners(begun[0], point) : [begun[0], point], true);
  else if (!overlay.stroke) finish([point], false);
}

let drag = null;
let lastClick = null;
const onScreen = (event) => [event.offsetX, event.offsetY];
const onWipe = (event) => state.view === "wipe" && Math.abs(event.offsetX - overlay.wipe * canvas.clientWidth) < 2 * SLACK;

/** Pointer events do not count clicks, as mouse events do. */
function isSecondClick({ offsetX: x, offsetY: y, timeStamp }) {
  const first = lastClick;
  lastClick = { x, y, timeStamp, frame: state.frame };
  return first?.frame === state.frame && timeStamp - first.timeStamp < DOUBLE_CLICK && Math.hypot(x - first.x, y - first.y) <= SLACK;
}

canvas.onpointerdown = (event) => {
  if (!state.shown) return;
  canvas.setPointerCapture(event.pointerId);
  document.activeElement.blur();
  const draws = event.button === 0 && (state.tool !== "select" || event.shiftKey);
  const act = state.tool === "select" && onWipe(event) ? "wipe" : draws ? "draw" : "pan";
  drag = { act, from: onScreen(event), last: onScreen(event), dragged: false };
  if (act !== "draw") return;
  pause();
  overlay.stroke = [toFrame(...drag.from), toFrame(...drag.from)];
};

canvas.onpointermove = (event) => {
  const [x, y] = (overlay.pointer = onScreen(event));
  canvas.style.cursor = state.tool !== "select" ? "crosshair" : onWipe(event) ? "ew-resize" : "";
  if (drag) {
    drag.dragged ||= Math.hypot(x - drag.from[0], y - drag.from[1]) > SLACK;
    if (drag.act === "wipe") overlay.wipe = clamp(x / canvas.clientWidth, 0, 1);
    else if (drag.act === "draw") overlay.stroke?.splice(["brush", "lasso"].includes(drawing()) ? Infinity : 1, 1, toFrame(x, y));
    else if (drag.dragged) pan(drag.last[0] - x, drag.last[1] - y);
    drag.last = [x, y];
  }
  if (drag || drawing() === "brush") redraw();
};

canvas.onpointerup = (event) => {
  if (!drag) return;
  const [{ act, dragged }, { stroke }] = [drag, overlay];
  drag = overlay.stroke = null;
  redraw();
  if (state.tool === "select" && !dragged && event.button === 0) choose(toFrame(...onScreen(event)), event.shiftKey);
  else if (act === "draw" && stroke && (dragged || !isSecondClick(event))) finish(stroke, dragged);
};

canvas.onpointerleave = () => {
  overlay.pointer = null;
  redraw();
};

canvas.ondblclick = () => state.tool === "select" && state.selection.length && zoomTo(state.selection[0]);
canvas.oncontextmenu = (event) => event.preventDefault();
canvas.onwheel = (event) => {
  event.preventDefault();
  zoomBy(2 ** clamp(-event.deltaY / (event.ctrlKey ? 60 : 250), -0.5, 0.5), toFrame(...onScreen(event)));
};

watch(["camera"], () => !drag && overlay.stroke?.splice(1, 1, [camera().x, camera().y]));
for (const option of byId("tools").querySelectorAll("select")) option.onchange = () => update({ [option.id]: option.value });
watch(["tool", "shape"], () => {
  overlay.stroke = null;
  for (const option of document.querySelectorAll("[data-tools]")) option.hidden = !option.dataset.tools.split(" ").includes(state.tool);
});
watch(["tool", "shape", "scope", "range", "shown", "timeline"], () => {
  Object.assign(byId("hint"), { textContent: HINTS[state.tool]?.() ?? "", hidden: state.tool === "select" });
});
