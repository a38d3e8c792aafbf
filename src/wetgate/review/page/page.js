// Small things that every part of the page uses.

export const byId = (id) => document.getElementById(id);

export const button = (command) => document.querySelector(`[data-do=${command}]`);

export const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

export const some = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export const capital = (text) => text[0].toUpperCase() + text.slice(1);

const style = getComputedStyle(document.documentElement);
export const colour = (name) => style.getPropertyValue(`--${name}`);

export const VERDICTS = { accept: "Accepted", reject: "Rejected", promote: "Promoted", reopen: "Reopened" };

export const element = (tag, ...children) => {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
};

export const spanOf = ([first, last]) => (first === last ? `${first}` : `${first}–${last}`);

export const framesOf = (span) => `${span[0] === span[1] ? "frame" : "frames"} ${spanOf(span)}`;

/** Gives the value of the button that closed it, or "". */
export function ask(dialog) {
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue)));
}

let fading;
export function notice(text, problem = false) {
  const box = byId("notice");
  box.textContent = capital(text);
  box.hidden = false;
  box.classList.toggle("problem", problem);
  clearTimeout(fading);
  fading = setTimeout(() => (box.hidden = true), problem ? 10000 : 2500);
}

/** A canvas's context, sized to the screen's own pixels and measured in the page's. */
export function sharpContext(canvas) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((side) => Math.round(side * devicePixelRatio));
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const context = canvas.getContext("2d", { alpha: false });
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  context.font = `11px ${style.fontFamily}`;
  return context;
}

/** Runs `work` one call at a time. However many calls come meanwhile, one more run follows. */
export function latestOnly(work) {
  let running = null;
  let again = false;
  const run = async () => {
    try {
      do {
        again = false;
        await work();
      } while (again);
    } finally {
      running = null;
    }
  };
  return () => {
    again = true;
    return (running ??= Promise.resolve().then(run));
  };
}
