// The words and numbers around the frame.

import { VERDICTS, byId, capital, some } from "./page.js";
import { state, watch } from "./state.js";

const button = (name) => document.querySelector(`[data-do=${name}]`);

watch(["job"], () => {
  document.title = `${state.job.name} · wetgate review`;
  byId("name").textContent = state.job.name;
  byId("picture").textContent = state.job.picture;
});

const showNumber = () => document.activeElement !== byId("frame") && (byId("frame").value = state.frame);
watch(["frame"], showNumber);
byId("frame").onblur = showNumber;

watch(["shown"], () => {
  const { name, repairs, repeats, signed_off: signed } = state.shown;
  const count = some(repairs.filter((each) => each.repaired).length, "repair");
  byId("about").textContent = [name, count, repeats && "repeated frame"].filter(Boolean).join(" · ");
  byId("sign-off").textContent = signed ? "Signed off" : "Sign off";
});

watch(["playing"], () => (byId("play").textContent = state.playing ? "Pause" : "Play"));

watch(["grade"], () => {
  const { exposure } = state.grade;
  byId("exposure").value = exposure;
  byId("stops").textContent = `${exposure > 0 ? "+" : ""}${exposure} EV`;
});

function describe(thing) {
  if (!thing.kind) return "Keep-out region · R erases it";
  if (thing.mark) return `By hand · ${thing.pixels.toLocaleString("en")} px · R erases it`;
  const [first, last] = thing.frames ?? [thing.frame, thing.frame];
  const what = capital(thing.kind) + (thing.near_miss ? ", left alone" : "");
  const sure = thing.confidence !== undefined && `${Math.round(100 * thing.confidence)} % sure`;
  const frames = first === last ? `frame ${first}` : `frames ${first}–${last}`;
  return [what, frames, `${thing.pixels.toLocaleString("en")} px`, VERDICTS[thing.verdict] ?? sure].filter(Boolean).join(" · ");
}

watch(["selection", "shown"], () => {
  const { selection, shown } = state;
  const [only] = selection;
  const fresh = only && shown?.repairs.find((each) => each.frame === only.frame && each.place === only.place && each.mark === only.mark);
  byId("chosen").textContent =
    selection.length === 1 ? describe(only.node ? only : (fresh ?? only)) : selection.length ? `${selection.length} selected` : "Nothing selected";
  for (const name of ["accept", "reject", "promote"]) button(name).disabled = !selection.length;
});

watch(["tally"], () => {
  button("undo").disabled = !state.tally[0];
  button("redo").disabled = !state.tally[2];
});

watch(["progress"], () => {
  const { tracks, decided, unapplied, written, applying } = state.progress;
  byId("reviewed").textContent = `${decided.toLocaleString("en")} of ${tracks.toLocaleString("en")} reviewed`;
  Object.assign(byId("reviewed-bar"), { max: tracks || 1, value: decided });
  let label = !written ? "Write the output" : unapplied ? `Apply to ${some(unapplied, "frame")}` : "Output is up to date";
  if (applying.running) label = applying.total ? `Writing ${applying.done} of ${applying.total}…` : "Writing…";
  byId("apply").textContent = label;
  byId("apply").classList.toggle("due", !applying.running && (!written || unapplied > 0));
});
