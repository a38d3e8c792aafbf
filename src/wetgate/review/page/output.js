// What comes of the decisions: OUT, a taught model, and exports.

import { inTurn } from "./decisions.js";
import { refreshFrame } from "./frames.js";
import { ask, byId, element, notice } from "./page.js";
import { watchWriting } from "./polling.js";
import { loadPage } from "./queue.js";
import { post, postForFile } from "./server.js";
import { state } from "./state.js";

const ENDINGS = { html: "report.html", csv: "repairs.csv", json: "repairs.json", video: "before-and-after.mp4" };

export const write = (path, body) =>
  inTurn(async () => {
    await post(path, body);
    watchWriting();
  });

export const teach = () =>
  inTurn(async () => {
    notice("Teaching…");
    const { effects, model } = await post("teach");
    byId("taught-title").textContent = model ? "Taught" : "Nothing was learnt";
    byId("effects").replaceChildren(...effects.map((line) => element("p", `${line}.`)));
    byId("model").textContent = model;
    for (const each of byId("taught").querySelectorAll(".if-learnt")) each.hidden = !model;
    byId("notice").hidden = true;
    ask(byId("taught")).then((show) => {
      if (show) byId("filters").elements.show.value = show;
      refreshFrame();
      loadPage();
    });
  });

export async function exportFile() {
  const what = await ask(byId("export"));
  if (!what) return;
  notice("Exporting…");
  const told = Object.fromEntries(new FormData(byId("export").firstElementChild));
  const href = URL.createObjectURL(await postForFile("export", { what, ...told, log: state.grade.log }));
  const download = `${state.job.name}.${ENDINGS[what]}`;
  Object.assign(element("a"), { href, download }).click();
  URL.revokeObjectURL(href);
  notice(`Exported ${download}.`);
}
