// Sends decisions, one at a time and in order, and keeps the page in step with what is saved.

import { refreshFrame } from "./frames.js";
import { VERDICTS, byId, element, latestOnly, notice, some } from "./page.js";
import { advance, filter, loadPage, nextPage, queue, refreshCards } from "./queue.js";
import { stepped } from "./reel.js";
import { get, post } from "./server.js";
import { isSelected, same, state, update } from "./state.js";

const POLL = 1500; // milliseconds between looks for another tab's decisions

let turn = Promise.resolve();
let waiting = 0;

/** Keys pressed quickly each act on what the one before left selected. */
function inTurn(work) {
  waiting++;
  turn = turn.then(work).catch((error) => notice(error.message, true)).finally(() => waiting--);
  return turn;
}

async function save(path, body) {
  const { decision, tally } = await post(path, body);
  update({ tally });
  soon();
  return decision;
}

const refresh = () => Promise.all([refreshFrame(), refreshCards()]);
const named = (repairs) => repairs.map(({ frame, place }) => [frame, place]);
const onFrames = ([first, last]) => (first === last ? `on frame ${first}` : `on frames ${first}–${last}`);

export const decide = (act) =>
  inTurn(async () => {
    const found = state.selection.filter((each) => !each.mark);
    if (act === "reject") for (const each of state.selection) if (each.mark) await save(`erase/${each.mark}`);
    if (!found.length && act !== "reject") return notice("Select a repair first.");
    if (found.length) await save("verdict", { act, repairs: named(found) });
    const cards = queue.cards.filter(isSelected);
    for (const card of cards) card.verdict = act === "reopen" ? null : act;
    const fromQueue = found.some((each) => each.node);
    refresh();
    if (fromQueue && act !== "reopen") await advance();
    else update({ selection: found });
  });

export const acceptRest = () =>
  inTurn(async () => {
    const rest = queue.cards.filter((card) => !card.verdict);
    if (rest.some((card) => !card.address)) return notice("Some crops have not been shown yet.");
    if (rest.length) await save("verdict", { act: "accept", repairs: named(rest) });
    for (const card of rest) card.verdict = "accept";
    refreshFrame();
    await nextPage();
  });

function ask(dialog) {
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue)));
}

export async function decideWholesale() {
  const matching = filter();
  const { total } = await get("queue", { ...matching, count: 1 });
  byId("wholesale-count").textContent = `Decide ${total.toLocaleString("en")} at once`;
  const act = await ask(byId("wholesale"));
  if (!act) return;
  await inTurn(async () => {
    await save("verdict", { act, matching });
    notice(`${VERDICTS[act]} ${total.toLocaleString("en")}.`);
    await Promise.all([refreshFrame(), loadPage()]);
  });
}

export const signOff = () =>
  inTurn(async () => {
    const { number } = state.shown;
    await save(`frames/${number}/sign-off`);
    notice(`Signed off frame ${number}.`);
    update({ frame: stepped(number, 1), selection: [] });
    await refresh();
  });

export function mark(act, frames, points) {
  const { radius } = state;
  return inTurn(async () => {
    const decision = await save("mark", { act, frames, points, radius });
    await refreshFrame();
    const made = state.shown.repairs.find((each) => same(each, { mark: decision.id }));
    if (made) update({ selection: [made] });
    else if (state.shown.number < frames[0] || state.shown.number > frames[1]) notice(`Marked ${onFrames(frames)}.`);
    else notice("Nothing was repaired here: it is kept out, outside the picture, or no line can be seen.", true);
  });
}

export const keepOut = (frames, box) =>
  inTurn(async () => {
    notice(`Kept out ${onFrames((await save("keep-out", { frames, box })).frames)}.`);
    await refreshFrame();
  });

export const turnBack = (way) =>
  inTurn(async () => {
    const decision = await save(way);
    if (!decision) return notice(`Nothing to ${way}.`);
    notice(`${way === "undo" ? "Undid" : "Redid"} “${decision.act}” ${onFrames(decision.frames)}.`);
    const [first, last] = decision.frames;
    if (state.frame < first || state.frame > last) update({ frame: first });
    update({ selection: [] });
    await Promise.all([refreshFrame(), queue.cards.some((card) => card.verdict) ? refreshCards() : loadPage(queue.skip, false)]);
  });

export const teach = () =>
  inTurn(async () => {
    notice("Teaching…");
    const { effects, model } = await post("teach");
    byId("effects").replaceChildren(...effects.map((line) => element("p", `${line}.`)));
    byId("model").textContent = model;
    byId("notice").hidden = true;
    ask(byId("taught")).then((show) => {
      if (show) byId("filters").elements.show.value = show;
      refreshFrame();
      loadPage();
    });
  });

let applying = false;

export const apply = () =>
  inTurn(async () => {
    await post("apply");
    applying = true;
    soon();
  });

let charted = null;

const look = latestOnly(async () => {
  const [before, wasApplying] = [String(state.tally), applying];
  const told = await get("state");
  if (!waiting && before === String(state.tally) && before !== String(told.tally)) {
    update({ tally: told.tally });
    if (charted) refresh();
  }
  const { running, done, problem } = told.applying;
  if (wasApplying && !running) notice(problem ?? (done ? `Wrote ${some(done, "frame")}.` : "Nothing needed writing."), Boolean(problem));
  applying = running || (applying && !wasApplying);
  update({ progress: told });
  if (charted !== String(told.tally)) update({ timeline: await get("timeline") });
  charted = String(told.tally);
});

let timer;
export function soon(delay = 400) {
  clearTimeout(timer);
  timer = setTimeout(() => look().finally(() => soon(applying ? 300 : POLL)), delay);
}
