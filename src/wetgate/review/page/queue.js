// The queue of doubt: a page of blinking crops that fits without scrolling, so that all of a page can be seen.

import { follow, zoomTo } from "./camera.js";
import { VERDICTS, byId, capital, colour, latestOnly } from "./page.js";
import { marked, shotOf } from "./reel.js";
import { get, getImage, post } from "./server.js";
import { isSelected, same, state, update, watch } from "./state.js";

const grid = byId("cards");
const form = byId("filters");
const [GAP, CAPTION] = [6, 20];
const BEATS = [[0, 300], [1, 550], [2, 300], [3, 550]]; // each phase, and its milliseconds
const LOADERS = 2; // crops fetched at once, which leaves connections free for frames and decisions
const RETRY = 2000; // milliseconds before a crop that failed is fetched again

export const queue = { cards: [], total: 0, skip: 0, cursor: 0, size: 0, frames: null, loadedFor: null };

export function filter() {
  const { show, order, kind, size, confidence } = Object.fromEntries(new FormData(form));
  const where = queue.frames && { first: queue.frames[0], last: queue.frames[1] };
  return { show, order, ...where, ...Object.fromEntries(new URLSearchParams([kind, size, confidence].join("&"))) };
}

function wantedFrames() {
  const choices = { reel: () => null, shot: () => shotOf(state.frame), range: marked, frame: () => [state.frame, state.frame] };
  return choices[form.elements.where.value]();
}

/** Whether the cards are those of the frames that the filters now mean. */
export const isCurrent = () => String(wantedFrames()) === String(queue.loadedFor);

/** Returns how many cards fit. */
function layOut() {
  const ideal = parseFloat(getComputedStyle(grid).getPropertyValue("--card"));
  const [width, height] = [grid.clientWidth + GAP, grid.clientHeight + GAP];
  const columns = Math.max(1, Math.round(width / (ideal + GAP)));
  const rows = Math.max(1, Math.floor(height / (width / columns + CAPTION) + 0.4));
  grid.style.setProperty("--columns", columns);
  grid.style.setProperty("--side", `${Math.floor(Math.min(width / columns, height / rows - CAPTION) - GAP)}px`);
  return columns * rows;
}

function build(card) {
  const node = (card.node = byId("card").content.firstElementChild.cloneNode(true));
  const [top, left, bottom, right] = card.crop;
  const [y0, x0, y1, x1] = card.box;
  const inset = [(y0 - top) / (bottom - top), (right - x1) / (right - left), (bottom - y1) / (bottom - top), (x0 - left) / (right - left)];
  node.querySelector("i").style.inset = inset.map((share) => `calc(${100 * share}% - 4px)`).join(" ");
  node.classList.toggle("first", !card.neighbours[0]);
  node.classList.toggle("last", !card.neighbours[1]);
  node.onclick = (event) => pick(queue.cards.indexOf(card), event.shiftKey, event.ctrlKey || event.metaKey);
  node.ondblclick = () => zoomTo(card);
  return node;
}

/** A track may be repaired on only some of its frames. */
function caption({ kind, repaired, length, repaired_on: some }) {
  if (!repaired) return `${capital(kind)}${length > 1 ? ` ×${length}` : ""}, left`;
  return capital(kind) + (some < length ? ` ${some} of ${length}` : length > 1 ? ` ×${length}` : "");
}

function badge({ verdict, near_miss: nearMiss, repaired }) {
  if (!repaired && (verdict === "promote" || (verdict !== "reject" && !nearMiss))) return "Kept out";
  return verdict === "accept" && nearMiss ? "Left alone" : (VERDICTS[verdict] ?? "");
}

function render() {
  for (const card of queue.cards) {
    const { node } = card;
    node.classList.toggle("line", state.job.kinds[card.kind].lines);
    node.style.setProperty("--kind", colour(card.kind));
    node.classList.toggle("near", !card.repaired);
    node.classList.toggle("disputed", card.confidence >= 0.5 === card.near_miss);
    node.dataset.verdict = card.verdict ?? "";
    node.ariaSelected = isSelected(card);
    node.querySelector("b").textContent = badge(card);
    node.querySelector(".what").textContent = node.title = caption(card);
    node.querySelector(".sure").textContent = `${Math.round(100 * card.confidence)} %`;
  }
  const { skip, cards, total } = queue;
  byId("count").textContent = total ? `${skip + 1}–${skip + cards.length} of ${total.toLocaleString("en")}` : "";
}

const waiting = new Set(); // cards whose crops are to be fetched
let loaders = 0;

async function loadCrop(card) {
  const { grade } = state;
  const image = await getImage(`frames/${card.frame}/blink/${card.place}`, grade).catch(() => null);
  if (!queue.cards.includes(card) || grade !== state.grade) return;
  if (!image) return setTimeout(() => loadCrops([card]), RETRY);
  URL.revokeObjectURL(card.address);
  card.address = URL.createObjectURL(image);
  card.since ??= performance.now();
  card.node.firstElementChild.style.backgroundImage = `url(${card.address})`;
}

async function loader() {
  loaders++;
  for (const card of waiting) if (waiting.delete(card) && queue.cards.includes(card)) await loadCrop(card);
  loaders--;
}

function loadCrops(cards) {
  for (const card of cards) waiting.add(card);
  for (let spare = LOADERS - loaders; spare > 0; spare--) loader();
}

let wanted = {};

const fetchPage = latestOnly(async () => {
  queue.size = layOut();
  const [asked, loadedFor] = [{ ...filter(), count: queue.size }, queue.frames];
  let page = await get("queue", { ...asked, ...wanted });
  if (!page.cards.length && page.skip) page = await get("queue", asked);
  for (const card of queue.cards) URL.revokeObjectURL(card.address);
  Object.assign(queue, page, { cursor: 0, loadedFor });
  grid.dataset.empty = ["undecided", "doubtful"].includes(filter().show) ? "Nothing here is left to decide." : "Nothing passes these filters.";
  grid.replaceChildren(...queue.cards.map(build));
  render();
  loadCrops(queue.cards);
  update({ pages: state.pages + 1 });
});

/** `place` is the track to `start` on, or just `past`, and how many to `skip` from there. */
export async function loadPage(place = {}, choose = true) {
  wanted = place;
  queue.frames = wantedFrames();
  await fetchPage();
  if (choose) queue.cards.length ? pick(0) : update({ selection: [] });
}

export const thisPage = () => (queue.cards.length ? { start: queue.cards[0].track } : {});

/** After any tab's decision, the cards stay where they are, with their new verdicts. The count follows the other pages. */
export async function refreshCards() {
  const [{ cards }, { tally }] = [queue, state];
  const [fresh, { skip, total }] = await Promise.all([
    post("cards", cards.map((card) => [card.frame, card.place])),
    get("queue", { ...filter(), ...thisPage(), count: 1 }),
  ]);
  if (cards !== queue.cards || tally !== state.tally) return; // a later answer is on its way
  if (total && !cards.length) return loadPage({}, false);
  loadCrops(cards.filter((card, at) => card.near_miss && card.repaired !== fresh[at].repaired));
  cards.forEach((card, at) => Object.assign(card, fresh[at]));
  Object.assign(queue, { skip, total: total + cards.filter((card) => !stillPasses(card)).length });
  update({ selection: state.selection }); // its cards have changed
}

function stillPasses({ verdict }) {
  const passing = { all: true, decided: verdict, rejected: verdict === "reject", promoted: verdict === "promote" };
  const { show } = filter();
  return show in passing ? passing[show] : !verdict;
}

export const nextPage = () => loadPage(queue.cards.length ? { start: queue.cards.at(-1).track, past: true } : {});

export const previousPage = () => loadPage({ ...thisPage(), skip: -queue.size });

export function pick(at, extending = false, toggling = false) {
  const card = queue.cards[at];
  if (!card) return;
  const others = state.selection.filter((each) => !same(each, card));
  const run = queue.cards.slice(Math.min(at, queue.cursor), Math.max(at, queue.cursor) + 1);
  let selection = [card];
  if (toggling) selection = isSelected(card) ? others : [...others, card];
  else if (extending) selection = [...state.selection.filter((each) => !run.some((other) => same(each, other))), ...run];
  queue.cursor = at;
  const inside = !queue.frames || (card.frame >= queue.frames[0] && card.frame <= queue.frames[1]);
  update({ selection, playing: false, frame: inside ? card.frame : Math.max(card.frames[0], queue.frames[0]) });
  follow(card);
}

/** To the next card that is undecided. Returns false if the page has none. */
export function advance() {
  const open = (card, at) => at !== queue.cursor && !card.verdict;
  const later = queue.cards.findIndex((card, at) => at > queue.cursor && open(card, at));
  const undecided = ["undecided", "doubtful", "disputed"].includes(filter().show);
  const next = !undecided ? queue.cursor + 1 : later >= 0 ? later : queue.cards.findIndex(open);
  pick(next);
  return next >= 0;
}

let held = matchMedia("(prefers-reduced-motion)").matches ? 1 : null;
let beat = 0;

function showPhase(phase) {
  grid.dataset.phase = phase;
  grid.style.setProperty("--phase", phase);
  for (const button of byId("phases").children) {
    button.classList.toggle("now", Number(button.dataset.phase) === phase);
    button.ariaPressed = Number(button.dataset.phase) === held;
  }
}

/** Holds the crops on one phase; the same again lets them blink. */
export function hold(phase) {
  held = held === phase ? null : phase;
  showPhase(phase);
}

(function blink() {
  const [phase, time] = BEATS[beat++ % BEATS.length];
  showPhase(held ?? phase);
  setTimeout(blink, time);
})();

for (const button of byId("phases").children) {
  button.onclick = () => hold(Number(button.dataset.phase));
  button.title = `Hold the crops on this (${Number(button.dataset.phase) + 1})`;
}
form.onchange = () => loadPage();
watch(["selection"], render);
watch(["grade"], () => loadCrops(queue.cards));
watch(["shown", "range", "timeline"], () => {
  if (!state.playing && String(wantedFrames()) !== String(queue.frames)) loadPage({}, false);
});
new ResizeObserver(() => queue.size && layOut() !== queue.size && loadPage(thisPage(), false)).observe(grid);
