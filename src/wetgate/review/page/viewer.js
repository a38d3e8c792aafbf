// Draws the frame, its repairs and their outlines.

import { camera, fitted, toScreen, zoomAcross } from "./camera.js";
import { byId, colour, sharpContext, spanOf } from "./page.js";
import { drawing, isSelected, state, watch } from "./state.js";

const canvas = byId("viewer");
const layer = new OffscreenCanvas(1, 1);
const PIXEL_BYTES = 9; // see `display.changes`
const MATTE = [255, 60, 160];
const MARGIN = 4; // of the screen, between a repair and its outline

export const overlay = { wipe: 0.5, pointer: null, stroke: null };

let painted = [];

function paintRepair(context, { box, changes }, step, view) {
  const [top, left, bottom, right] = box.map((side) => Math.ceil(side / step));
  const image = context.getImageData(left, top, right - left, bottom - top);
  const [bytes, { data, width }] = [atob(changes), image];
  const byte = (at) => bytes.charCodeAt(at);
  const word = (at) => byte(at) | (byte(at + 1) << 8);
  for (let at = 0; at < bytes.length; at += PIXEL_BYTES) {
    const to = 4 * ((word(at + 2) - top) * width + word(at) - left);
    const cover = view === "matte" ? 0.35 + (0.65 * byte(at + 7)) / 255 : 1;
    for (let channel = 0; channel < 3; channel++) {
      const tone = view === "matte" ? MATTE[channel] : byte(view === "after" ? at + 4 + channel : at + 8);
      data[to + channel] += cover * (tone - data[to + channel]);
    }
  }
  context.putImageData(image, left, top);
}

/** The frame as a view shows it. Repairs are laid on before scaling, or the damage would show at their rims. */
function paintLayer({ repairs, picture, step }, view) {
  const wanted = [picture, repairs, view];
  if (wanted.every((each, at) => each === painted[at])) return layer;
  painted = wanted;
  if (layer.width !== picture.width) Object.assign(layer, { width: picture.width, height: picture.height });
  const context = layer.getContext("2d", { alpha: false, willReadFrequently: true });
  if (view === "difference") context.fillRect(0, 0, layer.width, layer.height);
  else context.drawImage(picture, 0, 0);
  for (const repair of repairs) if (repair.changes) paintRepair(context, repair, step, view);
  return layer;
}

function drawPicture(context, shown) {
  const scale = camera().zoom * shown.step;
  const place = [...toScreen(0, 0).map(Math.round), shown.picture.width * scale * state.job.aspect, shown.picture.height * scale];
  context.imageSmoothingEnabled = scale * devicePixelRatio < 2;
  context.imageSmoothingQuality = scale * devicePixelRatio < 0.5 ? "medium" : "low";
  if (state.view === "before" || state.view === "wipe") context.drawImage(shown.picture, ...place);
  if (state.view === "before") return label(context, "Before", 10, 10);
  if (state.view !== "wipe") return context.drawImage(paintLayer(shown, state.view), ...place);
  const split = Math.round(overlay.wipe * canvas.clientWidth);
  context.save();
  context.beginPath();
  context.rect(split, 0, canvas.clientWidth, canvas.clientHeight);
  context.clip();
  context.drawImage(paintLayer(shown, "after"), ...place);
  context.restore();
  context.fillStyle = "#fff";
  context.fillRect(split, 0, 1, canvas.clientHeight);
  context.beginPath();
  context.roundRect(split - 3.5, canvas.clientHeight / 2 - 18, 8, 36, 4);
  context.fill();
  label(context, "Before", split - 58, 14);
  label(context, "After", split + 10, 14);
}

function label(context, text, x, y) {
  context.fillStyle = "#000000b0";
  context.beginPath();
  context.roundRect(x, y, context.measureText(text).width + 14, 20, 4);
  context.fill();
  context.fillStyle = "#fff";
  context.fillText(text, x + 7, y + 14);
}

function toneOf(repair) {
  if (repair.mark) return "promote";
  return repair.verdict ?? (repair.repaired ? repair.kind : "near");
}

/** Of a line: which of x and y (0 and 1) it runs along and across, and how wide it is. */
export function course({ box: [top, left, bottom, right], pixels }) {
  const across = Number(right - left > bottom - top);
  return { along: 1 - across, across, width: pixels / Math.max(bottom - top, right - left) };
}

function trace(context, thing, margin) {
  const [top, left, bottom, right] = thing.box;
  context.beginPath();
  if (thing.path) {
    const { across, width } = course(thing);
    const half = ((across ? camera().zoom : zoomAcross()) * width) / 2 + margin;
    const points = thing.path.map(([x, y]) => toScreen(x + 0.5, y + 0.5));
    for (const point of points) context.lineTo(...point.with(across, point[across] - half));
    for (const point of points.reverse()) context.lineTo(...point.with(across, point[across] + half));
    return context.closePath();
  }
  const [[x0, y0], [x1, y1]] = [toScreen(left, top), toScreen(right, bottom)];
  const corner = [x0, y0].map((each) => Math.round(each - margin) + 0.5);
  context.roundRect(...corner, Math.round(x1 - x0 + 2 * margin), Math.round(y1 - y0 + 2 * margin), margin);
}

function outline(context, thing, tone, dashed, margin) {
  const chosen = isSelected(thing);
  trace(context, thing, margin + 2 * chosen);
  context.setLineDash([]);
  if (chosen) {
    Object.assign(context, { strokeStyle: "#000000a0", lineWidth: 4 }).stroke();
    Object.assign(context, { strokeStyle: "#fff", lineWidth: 2 }).stroke();
    trace(context, thing, margin);
  }
  if (dashed) Object.assign(context, { strokeStyle: "#000000b0", lineWidth: 1.5 }).stroke(); // or it is lost on sky
  context.setLineDash(dashed ? [3, 3] : []);
  Object.assign(context, { strokeStyle: colour(tone), lineWidth: 1, globalAlpha: thing.path && !chosen ? 0.55 : 0.9 }).stroke();
  context.globalAlpha = 1;
}

function drawOutlines(context, shown) {
  for (const region of shown.regions) {
    outline(context, region, "reject", true, 0);
    context.fillStyle = "#ff6b6b18";
    if (!region.lock) context.fill();
    const [x, y] = toScreen(region.box[1], region.box[0]);
    label(context, `${region.lock ? "Locked" : "Keep out"} ${region.frames ? spanOf(region.frames) : ""}`.trim(), x + 3, y + 3);
  }
  for (const repair of shown.repairs) outline(context, repair, toneOf(repair), !repair.repaired, MARGIN);
  context.setLineDash([]);
}

function drawTool(context) {
  const { stroke, pointer } = overlay;
  const radius = state.radius * camera().zoom;
  Object.assign(context, { strokeStyle: "#fff", lineWidth: 1, lineCap: "round", lineJoin: "round" }).beginPath();
  if (stroke) {
    const points = stroke.map((point) => toScreen(...point));
    const [[x0, y0], [x1, y1]] = [points[0], points.at(-1)];
    if (drawing() === "brush") Object.assign(context, { strokeStyle: "#c59bff80", lineWidth: 2 * radius });
    if (drawing() === "box" || (drawing() === "lasso" && points.length === 2)) context.rect(x0, y0, x1 - x0, y1 - y0);
    else for (const point of points) context.lineTo(...point);
    if (drawing() === "lasso") Object.assign(context, { fillStyle: "#c59bff50" }).fill("evenodd");
  } else if (drawing() === "brush" && pointer) {
    context.ellipse(...pointer, radius * state.job.aspect, radius, 0, 0, 2 * Math.PI);
  }
  context.stroke();
  if (state.tool !== "select" && !fitted()) {
    const [x, y] = [canvas.clientWidth / 2, canvas.clientHeight / 2]; // where Enter marks
    context.fillStyle = "#ffffffa0";
    for (const away of [-11, 4]) {
      context.fillRect(x + away, y - 0.5, 7, 1);
      context.fillRect(x - 0.5, y + away, 1, 7);
    }
  }
}

function draw() {
  const { shown } = state;
  const context = sharpContext(canvas);
  context.fillStyle = colour("stage");
  context.fillRect(0, 0, canvas.clientWidth, canvas.clientHeight);
  if (!shown) return;
  if (shown.problem) {
    const text = `Frame ${shown.number} cannot be shown: ${shown.problem}`;
    label(context, text, Math.max(8, (canvas.clientWidth - context.measureText(text).width) / 2), canvas.clientHeight / 2);
  } else {
    drawPicture(context, shown);
    if (state.outlines && !state.playing) drawOutlines(context, shown);
    drawTool(context);
    if (shown.trial) label(context, "Preview: not kept yet", 10, canvas.clientHeight - 30);
  }
  byId("zoom").textContent = fitted() ? "Fit" : `${Math.round(100 * camera().zoom * devicePixelRatio)} %`;
  canvas.dataset.frame = shown.number;
}

let asked = 0;
export function redraw() {
  cancelAnimationFrame(asked);
  asked = requestAnimationFrame(draw);
}

watch(["shown", "view", "outlines", "camera", "selection", "tool", "shape", "radius"], redraw);
new ResizeObserver(redraw).observe(canvas);
