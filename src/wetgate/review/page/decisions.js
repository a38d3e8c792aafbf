// Sends decisions, one at a time and in order.

import { refreshFrame } from "./frames.js";
import { VERDICTS, ask, byId, framesOf, notice, some, spanOf } from "./page.js";
import { advance, filter, loadPage, nextPage, pick, queue, refreshCards } from "./queue.js";
import { holds, stepped } from "./reel.js";
import { frameWasSeen, movingOn, wasSeen } from "./seen.js";
import { get, post } from "./server.js";
import { isSelected, same, state, update } from "./state.js";

const UNSEEN = "That has not been shown yet, so nothing was decided.";

let turn = Promise.resolve();
let waiting = 0;

export const deciding = () => waiting > 0;

/** Keys pressed quickly each act on what the one before left selected. `work` is told when its key was pressed. */
export function inTurn(work) {
  const pressed = performance.now();
  waiting++;
  turn = turn.then(() => work(pressed)).catch((error) => notice(error.message, true)).finally(() => waiting--);
  return turn;
}

async function save(path, body) {
  const { decision, tally, stale } = await post(path, body);
  update({ tally });
  if (stale) notice(`${some(stale, "repair")} had been decided in another tab, and stayed so.`, true);
  return decision;
}

export const refresh = () => Promise.all([refreshFrame(), refreshCards()]);

/** With the verdicts that are shown, so that the server can leave alone what another tab has decided since. */
function saveVerdict(act, things) {
  const asShown = (thing) => (thing.node ? thing : (state.shown.repairs.find((each) => same(each, thing)) ?? thing));
  const [repairs, was] = [things.map(({ frame, place }) => [frame, place]), things.map((each) => asShown(each).verdict ?? null)];
  return save("verdict", { act, repairs, was });
}

export const decide = (act) =>
  inTurn(async (pressed) => {
    const { selection } = state;
    const found = selection.filter((each) => !each.mark);
    if (!(act === "reject" ? selection : found).length) return notice("Select a repair first.");
    if (!selection.every((each) => wasSeen(each, pressed))) return notice(UNSEEN);
    if (act === "reject") for (const each of selection) if (each.mark) await save(`erase/${each.mark}`);
    if (found.length && (await saveVerdict(act, found))) {
      for (const card of queue.cards.filter(isSelected)) card.verdict = act === "reopen" ? null : act;
    }
    const refreshed = refresh();
    if (found.some((each) => each.node) && act !== "reopen") return advance() || movingOn(nextPage);
    update({ selection: found });
    await refreshed;
  });

export const acceptRest = () =>
  inTurn(async (pressed) => {
    const rest = queue.cards.filter((card) => !card.verdict);
    if (!rest.every((card) => wasSeen(card, pressed))) return notice("Some crops have not been shown yet.");
    if (rest.length) await saveVerdict("accept", rest);
    refreshFrame();
    await movingOn(nextPage);
  });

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

/** On a frame that is signed off, it withdraws that. */
export const signOff = () =>
  inTurn(async (pressed) => {
    if (state.playing || !frameWasSeen(pressed)) return notice(UNSEEN);
    const { number, signed_off: signed } = state.shown;
    await save(`frames/${number}/${signed ? "withdraw" : "sign-off"}`);
    notice(signed ? `Frame ${number} is no longer signed off.` : `Signed off frame ${number}.`);
    update({ frame: signed ? number : stepped(number, 1), selection: [] });
    await movingOn(refresh);
  });

export function mark(act, frames, points, shape = state.shape) {
  const [{ radius, shown }, offset] = [state, Number(state.offset)];
  return inTurn(async () => {
    if (shown.trial) return notice("Keep or discard the preview first.");
    if (act === "line" && frames[1] > frames[0]) notice(`Following the line over ${framesOf(frames)}…`);
    if (act === "rebuild" || act === "reveal") notice("Aligning the neighbours…");
    const { id, absent, lenders, frames: saved } = await save("mark", { act, frames, on: shown.number, points, radius, shape, offset });
    await refreshFrame();
    update({ selection: state.shown.repairs.filter((each) => each.mark === id) });
    const left = absent.map(spanOf).join(", ");
    if (act === "gate") notice(`Marked on ${framesOf(saved)}.${left && ` Signed off, and so left alone: ${left}.`}`, Boolean(left));
    else if (left) notice(`Not found, kept out or signed off, and so left alone: ${left}.`, true);
    else if (act === "line") notice(`Repaired on ${framesOf(saved)}.`);
    else if (lenders.length) notice(`Taken from ${lenders.length > 1 ? "frames" : "frame"} ${lenders.join(" and ")}.`);
  });
}

export const keepOut = (frames, box) =>
  inTurn(async () => {
    notice(`Kept out on ${framesOf((await save("keep-out", { frames, box })).frames)}.`);
    await refresh();
  });

/** Splits, joins, locks or unlocks. `said` is given the frames that it bore on. */
export const changeShot = (number, change, said) =>
  inTurn(async () => {
    notice(said((await save(`frames/${number}/${change}`)).frames));
    await refresh();
  });

/** It shows what was undone: its card, on whatever page, or else its frame. */
export const turnBack = (way) =>
  inTurn(async () => {
    const decision = await save(way);
    if (!decision) return notice(`Nothing to ${way}.`);
    const { act, frames, track } = decision;
    notice(`${way === "undo" ? "Undid" : "Redid"} “${act}” on ${framesOf(frames)}.`);
    const ofCards = track !== null && act in VERDICTS;
    const place = () => (ofCards ? queue.cards.findIndex((card) => card.track === track) : -1);
    if (ofCards && place() < 0) await loadPage({ start: track }, false);
    if (place() >= 0) pick(place());
    else update({ frame: holds(frames, state.frame) ? state.frame : frames[0], selection: [] });
    await refresh();
  });
