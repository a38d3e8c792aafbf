// The shot under the playhead: its strengths, tried before they are kept; its cuts; and its lock.

import { changeShot } from "./decisions.js";
import { write } from "./output.js";
import { button, byId, capital, element, framesOf, notice } from "./page.js";
import { holds } from "./reel.js";
import { state, update, watch } from "./state.js";

const SLIDER_END = 4; // unless the shot's strength is higher already

const sliders = byId("strengths");
const current = () => state.shots.find(({ frames }) => holds(frames, state.frame));

/** Those of its first frame, which keeping gives to them all. */
function strengthOf({ settings: [first] }, kind) {
  return first.only && first.only !== state.job.kinds[kind].plural ? 0 : first.strength * first[`${kind}_strength`];
}

function slider(kind) {
  const input = Object.assign(element("input"), { type: "range", name: kind, min: 0, step: 0.05 });
  const output = element("output");
  input.style.accentColor = `var(--${kind})`;
  input.oninput = () => (output.value = input.value);
  input.onchange = () => update({ trial: { frames: current().frames, strengths: { ...state.trial?.strengths, [kind]: Number(input.value) } }, selection: [] });
  return element("label", element("span", capital(kind)), input, output);
}

function render() {
  const shot = current();
  byId("shot").hidden = !shot;
  if (!shot) return;
  byId("shot-title").textContent = `Strength on shot ${shot.shot}, ${framesOf(shot.frames)}`;
  for (const input of sliders.querySelectorAll("input:not(:active)")) {
    const strength = state.trial?.strengths[input.name] ?? strengthOf(shot, input.name);
    Object.assign(input, { max: Math.max(SLIDER_END, strength), value: strength, disabled: shot.locked });
    input.nextSibling.value = Number(strength.toFixed(2));
  }
  button("keep").disabled = button("discard").disabled = !state.trial;
  button("keep").classList.toggle("due", Boolean(state.trial));
  button("split").disabled = state.frame === shot.frames[0];
  button("join").disabled = shot.shot === 1;
  button("lock").textContent = shot.locked ? "Unlock" : "Lock";
}

export function keep() {
  if (!state.trial) return;
  notice(`Redoing ${framesOf(state.trial.frames)}…`);
  write(`frames/${state.trial.frames[0]}/tune`, state.trial.strengths);
}

export const split = () => changeShot(state.frame, "cut?starts=true", ([first]) => `A shot now starts on frame ${first}.`);

export const join = () => changeShot(current().frames[0], "cut?starts=false", () => "Joined to the shot before.");

export function lock() {
  const locked = !current().locked;
  changeShot(state.frame, `lock?locked=${locked}`, (frames) => (locked ? `Nothing is repaired on ${framesOf(frames)}.` : "Unlocked."));
}

watch(["job"], () => sliders.replaceChildren(...Object.keys(state.job.kinds).map(slider)));
watch(["frame", "shots", "panel"], () => {
  if (state.trial && (state.panel !== "shots" || String(current()?.frames) !== String(state.trial.frames))) update({ trial: null });
});
watch(["frame", "shots", "trial"], render);
