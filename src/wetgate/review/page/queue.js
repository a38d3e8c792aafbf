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

export const queue = { cards: [], total: 0, skip: 0, cursor: 0, size: 0, frames: null };

export function filter() {
  const { show, order, kind, size, confidence } = Object.fromEntries(new FormData(form));
  const where = queue.frames && { first: queue.frames[0], last: queue.frames[1] };
  return { show, order, ...where, ...Object.fromEntries(new URLSearchParams([kind, size, confidence].join("&"))) };
}

function wantedFrames() {
  const choices = { reel: () => null, shot: () => shotOf(state.frame), range: marked, frame: () => [state.frame, state.frame] };
  return choices[form.elements.where.value]();
}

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
  const [top, left, bottom] = card.crop;
  const share = (pixels) => (100 * pixels) / (bottom - top);
  const [y0, x0, y1, x1] = card.box;
  const inset = [y0 - top, left + bottom - top - x1, bottom - y1, x0 - left];
  node.querySelector("i").style.inset = inset.map((pixels) => `calc(${share(pixels)}% - 4px)`).join(" ");
  node.onclick = (event) => pick(queue.cards.indexOf(card), event.shiftKey, event.ctrlKey || event.metaKey);
  node.ondblclick = () => zoomTo(card);
  return node;
}

function render() {
  for (const card of queue.cards) {
    const { node, frames } = card;
    const what = card.near_miss ? "Near miss" : capital(card.kind);
    node.classList.toggle("line", state.job.kinds[card.kind].lines);
    node.style.setProperty("--kind", colour(card.kind));
    node.classList.toggle("near", card.near_miss);
    node.classList.toggle("disputed", card.confidence >= 0.5 === card.near_miss);
    node.dataset.verdict = card.verdict ?? "";
    node.ariaSelected = isSelected(card);
    node.querySelector("b").textContent = card.verdict === "accept" && card.near_miss ? "Left alone" : (VERDICTS[card.verdict] ?? "");
    node.querySelector(".what").textContent = frames[1] > frames[0] ? `${what} ×${frames[1] - frames[0] + 1}` : what;
    node.querySelector(".sure").textContent = `${Math.round(100 * card.confidence)} %`;
  }
  const { skip, cards, total } = queue;
  byId("count").textContent = total ? `${skip + 1}–${skip + cards.length} of ${total.toLocaleString("en")}` : "";
}

let loads = 0;
function loadCrops() {
  const [run, waiting] = [++loads, [...queue.cards]];
  const loader = async () => {
    while (run === loads && waiting.length) {
      const card = waiting.shift();
      const image = await getImage(`frames/${card.frame}/blink/${card.place}`, state.grade);
      URL.revokeObjectURL(card.address);
      if (run !== loads) return;
      card.address = URL.createObjectURL(image);
      card.node.firstElementChild.style.backgroundImage = `url(${card.address})`;
    }
  };
  for (let count = 0; count < LOADERS; count++) loader();
}

const fetchPage = latestOnly(async () => {
  queue.size = layOut();
  let page = await get("queue", { ...filter(), skip: queue.skip, count: queue.size });
  if (!page.cards.length && queue.skip) page = await get("queue", { ...filter(), skip: (queue.skip = 0), count: queue.size });
  for (const card of queue.cards) URL.revokeObjectURL(card.address);
  Object.assign(queue, page, { cursor: 0 });
  grid.dataset.empty = ["undecided", "doubtful"].includes(filter().show) ? "Nothing here is left to decide." : "Nothing passes these filters.";
  grid.replaceChildren(...queue.cards.map(build));
  render();
  loadCrops();
});

export async function loadPage(skip = 0, choose = true) {
  Object.assign(queue, { skip, frames: wantedFrames() });
  await fetchPage();
  if (choose) queue.cards.length ? pick(0) : update({ selection: [] });
}

/** After a decision, the cards stay where they are, with their new verdicts. */
export async function refreshCards() {
  const { cards } = queue;
  const fresh = await post("cards", cards.map((card) => [card.frame, card.place]));
  cards.forEach((card, at) => Object.assign(card, fresh[at]));
  render();
}

function stillPasses({ verdict }) {
  const passing = { all: true, decided: verdict, rejected: verdict === "reject", promoted: verdict === "promote" };
  const { show } = filter();
  return show in passing ? passing[show] : !verdict;
}

export const nextPage = () => loadPage(queue.skip + queue.cards.filter(stillPasses).length);

export const previousPage = () => loadPage(Math.max(0, queue.skip - queue.size));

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

/** To the next card that is undecided; past the last, to the next page. */
export function advance() {
  const open = (card, at) => at !== queue.cursor && !card.verdict;
  const next = queue.cards.findIndex((card, at) => at > queue.cursor && open(card, at));
  if (!["undecided", "doubtful", "disputed"].includes(filter().show)) return pick(queue.cursor + 1);
  if (next >= 0) return pick(next);
  return queue.cards.some(open) ? pick(queue.cards.findIndex(open)) : nextPage();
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
watch(["grade"], loadCrops);
watch(["shown", "range"], () => {
  if (!state.playing && String(wantedFrames()) !== String(queue.frames)) loadPage(0, false);
});
new ResizeObserver(() => queue.size && layOut() !== queue.size && loadPage(queue.skip, false)).observe(grid);
