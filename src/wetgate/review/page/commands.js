// Every command, with its keys. The buttons, their tips and the list of keys all come from this table.

import { actualSize, fit, fitted, follow, pan, zoomBy, zoomTo } from "./camera.js";
import { acceptRest, decide, decideWholesale, signOff, turnBack } from "./decisions.js";
import { toAttention } from "./lists.js";
import { exportFile, teach, write } from "./output.js";
import { byId, clamp, element } from "./page.js";
import { hold, nextPage, pick, previousPage, queue } from "./queue.js";
import { shotOf, stepped } from "./reel.js";
import { join, keep, lock, split } from "./shot.js";
import { goTo, isSelected, state, update, watch } from "./state.js";
import { markAtMiddle, markWholeFrame } from "./tools.js";

const step = (by) => update({ frame: stepped(state.frame, by), playing: false });
const toggle = (key) => update({ [key]: !state[key] });
const grade = (changes) => update({ grade: { ...state.grade, ...changes } });
const expose = (by) => grade({ exposure: clamp(state.grade.exposure + by, -4, 4) });
const resize = (factor) => update({ radius: clamp(Math.round(state.radius * factor + Math.sign(factor - 1) / 2), 1, 200) });
const view = (name) => [() => update({ view: state.view === name ? "after" : name }), () => state.view === name];
const panel = (name) => [() => update({ panel: state.panel === name ? "queue" : name }), () => state.panel === name];
const tool = (name) => [() => update({ tool: state.tool === name ? "select" : name }), () => state.tool === name];

function setEnd(end) {
  const range = state.range.with(end, state.range[end] === state.frame ? null : state.frame);
  update({ range: range.includes(null) || range[0] <= range[1] ? range : range.with(1 - end, null) });
}

function toFilters() {
  update({ panel: "queue" });
  byId("filters").elements[0].focus();
}

function cycle(by) {
  const things = [...state.shown.repairs, ...state.shown.regions.filter((each) => each.mark)];
  const thing = things.at((Math.max(things.findIndex(isSelected), by < 0 ? 0 : -1) + by) % things.length);
  if (!thing) return;
  update({ selection: [thing] });
  follow(thing);
}

const ARROWS = { "←": [-1, 0], "→": [1, 0], "↑": [0, -1], "↓": [0, 1] };
const arrows = (prefix) => Object.keys(ARROWS).map((arrow) => prefix + arrow);
const panBy = (pixels) => (key) => pan(...ARROWS[key.at(-1)].map((each) => each * pixels));

// name: [keys, what it does, how, whether it is on]
const SECTIONS = {
  Decide: {
    accept: [["A"], "Accept: keep a repair, or leave a near miss", () => decide("accept")],
    reject: [["R", "Delete"], "Reject, or erase a mark", () => decide("reject")],
    promote: [["P"], "Promote: repair a near miss", () => decide("promote")],
    reopen: [["U"], "Make undecided again", () => decide("reopen")],
    enter: [["Enter"], "Accept the rest of the page", (key) => (key && state.tool !== "select" ? markAtMiddle() : acceptRest())],
    wholesale: [["Shift+A"], "Decide all that pass the filters", decideWholesale],
    signOff: [["S"], "Accept the rest and sign off the frame, or withdraw", signOff, () => state.shown?.signed_off],
    undo: [["Ctrl+Z"], "Undo", () => turnBack("undo")],
    redo: [["Ctrl+Shift+Z", "Ctrl+Y"], "Redo", () => turnBack("redo")],
    teach: [["Shift+T"], "Teach, and rank the queue again", teach],
    apply: [["Ctrl+S"], "Apply: write the decisions to the output", () => write("apply")],
    export: [["Ctrl+E"], "Export the report, the repairs or a video", exportFile],
  },
  Queue: {
    card: [["↑", "↓"], "Previous or next crop", (key) => pick(queue.cursor + ARROWS[key][1])],
    extend: [["Shift+↑", "Shift+↓"], "Select several", (key) => pick(queue.cursor + ARROWS[key.at(-1)][1], true)],
    page: [["Ctrl+A"], "Select the page", () => update({ selection: [...queue.cards] })],
    nextPage: [["N"], "Next page", nextPage],
    previousPage: [["Shift+N"], "Previous page", previousPage],
    hold: [["1", "2", "3", "4"], "Hold on previous, this, next or repaired", (key) => hold(key - 1)],
    filters: [["/"], "Go to the filters", toFilters],
    widen: [["Q"], "Wide queue", () => document.body.classList.toggle("wide-queue")],
  },
  Shots: {
    queue: [[], "The queue", ...panel("queue")],
    shots: [["Shift+S"], "The shots and their strengths, or the queue", ...panel("shots")],
    attention: [[], "The frames that need attention", ...panel("attention")],
    toAttention: [["J", "Shift+J"], "Next or previous frame that needs attention", (key) => toAttention(key === "J" ? 1 : -1)],
    keep: [[], "Redo this shot with these strengths", keep],
    discard: [[], "End the preview", () => update({ trial: null })],
    split: [[], "Start a new shot on this frame", split],
    join: [[], "Join this shot to the one before", join],
    lock: [[], "Repair nothing on this shot, or repair it again", lock],
  },
  Move: {
    play: [["Space"], "Play or pause", () => toggle("playing")],
    back: [["←"], "Previous frame", () => step(-1)],
    forward: [["→"], "Next frame", () => step(1)],
    leap: [["Shift+←", "Shift+→"], "Ten frames", (key) => step(10 * ARROWS[key.at(-1)][0])],
    lastShot: [["PageUp"], "Previous cut", () => goTo(shotOf(stepped(state.frame, -1))[0])],
    nextShot: [["PageDown"], "Next cut", () => goTo(stepped(shotOf(state.frame)[1], 1))],
    ends: [["Home", "End"], "First or last frame", (key) => goTo(key === "Home" ? state.job.first : state.job.last)],
    frame: [["F"], "Go to a frame", () => byId("frame").select()],
    markIn: [["I"], "Set or clear in", () => setEnd(0), () => state.range[0] !== null],
    markOut: [["O"], "Set or clear out", () => setEnd(1), () => state.range[1] !== null],
    clear: [["X"], "Clear in and out", () => update({ range: [null, null] })],
    loop: [["L"], "Loop from in to out, or over the shot", () => toggle("loop"), () => state.loop],
    cycle: [[",", "."], "Previous or next repair on this frame", (key) => cycle(key === "." ? 1 : -1)],
  },
  Look: {
    before: [["B"], "Before or after", ...view("before")],
    after: [[], "After", ...view("after")],
    wipe: [["W"], "Wipe", ...view("wipe")],
    difference: [["D"], "Difference", ...view("difference")],
    matte: [["M"], "Matte", ...view("matte")],
    outlines: [["H"], "Show or hide outlines", () => toggle("outlines"), () => state.outlines],
    log: [["G"], "Log view, for flat scans", () => grade({ log: !state.grade.log }), () => state.grade.log],
    expose: [["E", "Shift+E"], "Brighter or darker", (key) => expose(key === "E" ? 0.5 : -0.5)],
    close: [["Z"], "Zoom to the selection, and back", () => (fitted() && state.selection.length ? zoomTo(state.selection[0]) : fit())],
    zoom: [["+", "=", "-"], "Zoom; also the wheel", (key) => zoomBy(key === "-" ? Math.SQRT1_2 : Math.SQRT2)],
    fit: [["0"], "Fit, or pixel for pixel", () => (fitted() ? actualSize() : fit())],
    pan: [arrows("Alt+"), "Pan; also by dragging", panBy(60), null, "Alt+arrows"],
    nudge: [arrows("Alt+Shift+"), "Pan finely", panBy(4), null, "Alt+Shift+arrows"],
  },
  "By hand": {
    select: [["V", "Escape"], "Select; Shift adds, or drags a box", ...tool("select")],
    speck: [["C"], "Click or brush a speck", ...tool("speck")],
    scratch: [["T"], "Trace a scratch", ...tool("scratch")],
    gate: [["Shift+C"], "Brush dirt that stays in the gate", ...tool("gate")],
    rebuild: [["Y"], "Rebuild an area from its neighbours", ...tool("rebuild")],
    reveal: [["Shift+Y"], "Reveal an area from one neighbour", ...tool("reveal")],
    wholeFrame: [[], "Take the whole picture", markWholeFrame],
    keepOut: [["K"], "Draw a keep-out region", ...tool("keepOut")],
    brush: [["[", "]"], "Smaller or larger brush", (key) => resize(key === "]" ? 1.25 : 0.8)],
    middle: [[], "With a tool: mark the middle of the view", null, null, "Enter"],
    keys: [["?"], "These keys", () => byId("keys").showModal()],
  },
};

const commands = Object.assign({}, ...Object.values(SECTIONS));
const buttons = [...document.querySelectorAll("[data-do]")];
const NAMES = { ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓", " ": "Space" };
const DECIDING = new Set(Object.values(SECTIONS.Decide));

function keyOf(event) {
  const name = NAMES[event.key] ?? (event.key.length === 1 ? event.key.toUpperCase() : event.key);
  if (/^[^A-Z←→↑↓]$/.test(name) && !event.metaKey && event.ctrlKey === event.altKey) return name; // however it is typed
  const held = [(event.ctrlKey || event.metaKey) && "Ctrl", event.altKey && "Alt", event.shiftKey && "Shift"];
  return [...held.filter(Boolean), name].join("+");
}

addEventListener("keydown", (event) => {
  const [key, { target }] = [keyOf(event), event];
  if (!state.shown || document.querySelector("dialog[open]")) return;
  if (target.matches("input, select, button")) {
    if (key === "Escape") return target.blur();
    const own = target.matches("button") ? /^(Enter|Space)$/ : /^(?!Ctrl\+)/; // letters pick a list's options
    if (target.id === "frame" || own.test(key)) return;
    target.blur();
  }
  const command = Object.values(commands).find(([keys]) => keys.includes(key));
  if (!command) return;
  event.preventDefault();
  if (!(event.repeat && DECIDING.has(command))) command[2](key); // a key left down must not decide a whole reel
});

// A control that the pointer used gives the keys back at once.
let pointing = false;
addEventListener("pointerdown", () => (pointing = true));
addEventListener("keydown", () => (pointing = false));
addEventListener("change", (event) => pointing && event.target.blur());
addEventListener("click", (event) => pointing && event.target.closest("button")?.blur(), true);

for (const button of buttons) {
  const [keys, what, run] = commands[button.dataset.do];
  button.title = keys.length ? `${what} (${keys[0]})` : what;
  button.onclick = () => run();
}

watch(["view", "tool", "outlines", "grade", "loop", "range", "shown", "panel"], () => {
  for (const button of buttons) {
    const isOn = commands[button.dataset.do][3];
    if (isOn) button.ariaPressed = Boolean(isOn());
  }
});

byId("exposure").oninput = ({ target }) => grade({ exposure: Number(target.value) });
byId("frame").onkeydown = (event) => {
  if (event.key !== "Enter") return;
  event.stopPropagation();
  if (/^\s*\d+\s*$/.test(event.target.value)) goTo(stepped(Number(event.target.value), 0));
  event.target.blur();
};
byId("keys").onclick = () => byId("keys").close();
byId("key-list").append(
  ...Object.entries(SECTIONS).map(([title, section]) => {
    const lines = Object.values(section).map(([keys, what, , , said]) => [what, said ? [said] : keys]);
    const line = ([what, keys]) => element("p", element("span", what), ...keys.map((key) => element("kbd", key)));
    const listed = lines.filter(([, keys]) => keys.length).map(line);
    return element("section", element("h3", title), ...listed);
  }),
);
