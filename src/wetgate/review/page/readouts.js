// The words and numbers around the frame.

import { VERDICTS, button, byId, capital, framesOf, some } from "./page.js";
import { same, state, watch } from "./state.js";

watch(["job"], () => {
  document.title = `${state.job.name} · wetgate review`;
  byId("name").textContent = state.job.name;
  byId("picture").textContent = state.job.picture;
});

const showNumber = () => document.activeElement !== byId("frame") && (byId("frame").value = state.frame);
watch(["frame"], showNumber);
byId("frame").onblur = showNumber;

watch(["shown"], () => {
  const { name, timecode, repairs, repeats, signed_off: signed } = state.shown;
  const count = some(repairs.filter((each) => each.repaired).length, "repair");
  byId("about").textContent = [timecode, count, name, repeats && "repeated frame"].filter(Boolean).join(" · ");
  byId("sign-off").textContent = signed ? "Withdraw sign-off" : "Sign off";
});

watch(["playing"], () => (byId("play").textContent = state.playing ? "Pause" : "Play"));

watch(["grade"], () => {
  const { exposure } = state.grade;
  byId("exposure").value = exposure;
  byId("stops").textContent = `${exposure > 0 ? "+" : ""}${exposure} EV`;
});

function describe(thing) {
  if (!thing.kind) return "Keep-out region · R erases it";
  if (thing.mark) return `By hand · ${thing.kind} · ${thing.pixels.toLocaleString("en")} px · R erases it`;
  const partly = thing.repaired_on < thing.length && `, repaired on ${thing.repaired_on} of ${thing.length}`;
  const what = capital(thing.kind) + (thing.repaired ? partly || "" : ", left alone");
  const sure = thing.confidence !== undefined && `${Math.round(100 * thing.confidence)} % sure`;
  const frames = framesOf(thing.frames ?? [thing.frame, thing.frame]);
  return [what, frames, `${thing.pixels.toLocaleString("en")} px`, VERDICTS[thing.verdict] ?? sure].filter(Boolean).join(" · ");
}

watch(["selection", "shown"], () => {
  const { selection, shown } = state;
  const [only] = selection;
  const fresh = only && shown?.repairs.find((each) => same(each, only));
  byId("chosen").textContent =
    selection.length === 1 ? describe(only.node ? only : (fresh ?? only)) : selection.length ? `${selection.length} selected` : "Nothing selected";
  for (const name of ["accept", "reject", "promote"]) button(name).disabled = !selection.length;
});

watch(["tally"], () => {
  button("undo").disabled = !state.tally[0];
  button("redo").disabled = !state.tally[2];
});

watch(["progress"], () => {
  const { tracks, decided, unapplied, missing, frames, applying } = state.progress;
  byId("reviewed").textContent = `${decided.toLocaleString("en")} of ${tracks.toLocaleString("en")} reviewed`;
  Object.assign(byId("reviewed-bar"), { max: tracks || 1, value: decided });
  let label = unapplied ? `Apply to ${some(unapplied, "frame")}` : "Output is up to date";
  if (missing) label = missing === frames ? "Write the output" : `Write ${some(missing, "missing frame")}${unapplied ? ", and apply" : ""}`;
  if (applying.running) label = applying.total ? `Writing ${applying.done} of ${applying.total}…` : "Writing…";
  byId("apply").textContent = label;
  byId("apply").classList.toggle("due", !applying.running && missing + unapplied > 0);
});
