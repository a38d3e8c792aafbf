// The lists that take the queue's place beside the frame: the shots, and the frames that need attention.

import { byId, capital, element, latestOnly, some, spanOf } from "./page.js";
import { holds } from "./reel.js";
import { get } from "./server.js";
import { goTo, state, update, watch } from "./state.js";

function row(frames, title, aside, ...lines) {
  const node = element("button", element("b", title), element("span", aside), ...lines.filter(Boolean).map((line) => element("p", line)));
  return Object.assign(node, { frames, onclick: () => goTo(frames[0]) });
}

function shotRow({ shot, frames, timecode, repairs, undecided, attention, in_words: settings }) {
  const counts = Object.entries(repairs).filter(([, count]) => count).map(([kind, count]) => some(count, `${kind} repair`));
  const figures = [counts.join(", ") || "No repairs", `${undecided.toLocaleString("en")} undecided`].join(" · ");
  const node = row(frames, `Shot ${shot} · ${spanOf(frames)}`, timecode?.[0] ?? "", figures, settings !== "defaults" && capital(settings));
  node.classList.toggle("damage", attention.some((each) => each.damage));
  return node;
}

function attentionRow({ frames, why, damage }) {
  const node = row(frames, spanOf(frames), "", `${capital(why)}.`);
  node.classList.toggle("damage", damage);
  return node;
}

function highlight() {
  for (const node of byId(`${state.panel}-list`)?.children ?? []) {
    const current = holds(node.frames, state.frame);
    if (current && node.ariaCurrent !== "true") node.scrollIntoView({ block: "nearest" });
    node.ariaCurrent = current;
  }
}

/** To the next or the previous, and round at the end. */
export function toAttention(by) {
  const firsts = state.timeline?.attention.map(({ frames }) => frames[0]) ?? [];
  const next = by > 0 ? (firsts.find((each) => each > state.frame) ?? firsts[0]) : (firsts.findLast((each) => each < state.frame) ?? firsts.at(-1));
  update({ panel: "attention" });
  if (next !== undefined) goTo(next);
}

const loadShots = latestOnly(async () => update({ shots: await get("shots") }));

watch(["panel"], () => (document.querySelector("aside").dataset.panel = state.panel));
watch(["panel", "timeline"], () => state.panel === "shots" && loadShots());
watch(["shots"], () => byId("shots-list").replaceChildren(...state.shots.map(shotRow)));
watch(["timeline"], () => {
  const { attention, shots } = state.timeline;
  byId("attention-list").replaceChildren(...attention.map(attentionRow));
  byId("attention-count").textContent = attention.length || "";
  byId("shots-count").textContent = shots.length;
});
watch(["frame", "panel", "shots", "timeline"], highlight);
