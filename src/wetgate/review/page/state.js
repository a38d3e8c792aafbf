// What the parts of the page share. Change it through `update`, and hear of changes through `watch`.

export const state = {
  job: null,
  timeline: null,
  shots: [],
  panel: "queue", // which list is beside the frame
  trial: null, // strengths that are being previewed: {frames, strengths}
  frame: null, // the number that is wanted
  shown: null, // the frame that is on the screen, from frames.js
  range: [null, null], // in and out
  playing: false,
  loop: true,
  view: "after",
  outlines: true,
  grade: { exposure: 0, log: false },
  tool: "select",
  radius: 6,
  shape: "lasso", // with which an area to rebuild or reveal is drawn
  offset: "-1", // of the picture that is revealed
  scope: "shot", // the frames on which gate dirt is marked
  selection: [], // repairs, marks and regions
  pages: 0, // of the queue, loaded so far
  tally: [0, 0, 0], // decisions standing, the last one's id, and decisions undone
};

const watchers = [];

export function watch(keys, react) {
  watchers.push([keys, react]);
}

export function update(changes) {
  Object.assign(state, changes);
  for (const [keys, react] of watchers) if (keys.some((key) => key in changes)) react();
}

/** What a drag on the frame draws. */
export const drawing = () =>
  ({ speck: "brush", gate: "brush", scratch: "line", rebuild: state.shape, reveal: state.shape })[state.tool] ?? "box";

export const goTo = (frame) => update({ frame, playing: false, selection: [] });

/** Whether two things that can be selected are one, perhaps on different frames of a track. */
export function same(a, b) {
  if (a.mark || b.mark) return a.mark === b.mark;
  return (a.track !== undefined && a.track === b.track) || (a.frame === b.frame && a.place === b.place);
}

export const isSelected = (thing) => state.selection.some((each) => same(each, thing));
