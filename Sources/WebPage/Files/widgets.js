// The parts that every screen is made of.

import { messageOf } from "./api.js";
import { fill, h, icon, part } from "./dom.js";
import { stream } from "./stream.js";

/** @typedef {import("./dom.js").Child} Child */
/** @typedef {import("./dom.js").IconName} IconName */

const TOAST_MILLIS = 6000;
let toastTimer = 0;

/** @param {string} message @param {HTMLElement} [action] */
export function toast(message, action) {
  const dismiss = () => fill(part("toast"));
  fill(part("toast"), h("div", { click: dismiss }, h("span", {}, message), action));
  clearTimeout(toastTimer);
  toastTimer = setTimeout(dismiss, TOAST_MILLIS + 40 * message.length);
}

/**
 * A button that ignores further presses while its action runs, and reports if that fails.
 * @param {Child | Child[]} label
 * @param {() => unknown} action
 * @param {import("./dom.js").Attributes} [attributes]
 */
export function button(label, action, attributes = {}) {
  const element = h("button", { type: "button", ...attributes }, ...[label].flat());
  element.addEventListener("click", async () => {
    if (element.hasAttribute("aria-busy")) return;
    element.setAttribute("aria-busy", "true");
    try {
      await action();
    } catch (error) {
      toast(messageOf(error));
    }
    element.removeAttribute("aria-busy");
  });
  return element;
}

/** @param {IconName} name @param {string} label @param {() => unknown} action */
export const iconButton = (name, label, action) =>
  button(icon(name), action, { class: "icon", "aria-label": label, title: label });

/** @param {string} href @param {string} label */
export const backLink = (href, label) =>
  h("a", { href, class: href === "#/" ? "icon to-list" : "icon", "aria-label": label }, icon("back"));

/**
 * What a screen shows in place of content.
 * @param {IconName} name
 * @param {string} title
 * @param {Child[]} rest
 */
export const emptyState = (name, title, ...rest) =>
  h(
    "div",
    { class: "empty" },
    icon(name),
    h("h2", {}, title),
    ...rest.map((child) => (typeof child === "string" ? h("p", {}, child) : child)),
  );

/** @param {Child[]} children */
export const actions = (...children) => h("div", { class: "actions" }, ...children);

/** @param {string} title @param {Child[]} children */
export const section = (title, ...children) => h("section", {}, h("h2", {}, title), ...children);

/** @param {Child[]} children */
export const hint = (...children) => h("p", { class: "hint" }, ...children);

/**
 * One entry of a card.
 * @param {string} title
 * @param {string} detail
 * @param {Child[]} controls
 */
export const entry = (title, detail, ...controls) =>
  h("li", {}, h("div", {}, h("strong", {}, title), hint(detail)), actions(...controls));

/** @param {HTMLElement[]} entries */
export const card = (entries) => h("ul", { class: "card entries" }, ...entries);

/**
 * A screen with a heading.
 * @param {string} title
 * @param {HTMLElement} body
 * @param {HTMLElement} [back]
 */
export function page(title, body, back = backLink("#/", "Back to notes")) {
  body.classList.add("column");
  return h(
    "div",
    { class: "screen" },
    h("header", { class: "bar" }, back, h("h1", { tabindex: "-1" }, title)),
    h("div", { class: "scroller", tabindex: "0", role: "region", "aria-label": title }, body),
  );
}

/**
 * Fills an element from the machine now, and again whenever that comes back.
 * @param {HTMLElement} element
 * @param {AbortSignal} until
 * @param {() => Promise<Child[]>} load
 * @returns {() => Promise<void>} Fills it once more.
 */
export function loaded(element, until, load) {
  let latest = 0;
  const reload = async () => {
    latest += 1;
    const turn = latest;
    const children = await load().catch((error) => [
      emptyState("alert", "This could not be loaded", messageOf(error), button("Try again", reload)),
    ]);
    if (turn === latest) fill(element, ...children);
  };
  fill(element, hint("Loading…"));
  let wasLost = stream.state === "lost";
  stream.changed.listen(() => {
    if (stream.isOpen && wasLost) reload();
    wasLost = stream.state === "lost";
  }, until);
  reload();
  return reload;
}

/**
 * Opens a modal dialog, which is removed when it closes.
 * @param {string} title
 * @param {Child[]} children
 */
export function dialog(title, ...children) {
  const element = h("dialog", { "aria-label": title }, h("div", {}, h("h2", {}, title), ...children));
  element.addEventListener("close", () => element.remove());
  document.body.append(element);
  element.showModal();
  return element;
}

/** @param {string} title @param {[IconName, string, () => unknown][]} items */
export function menu(title, items) {
  const element = dialog(
    title,
    ...items.map(([name, label, action]) =>
      button([icon(name), label], () => {
        element.close();
        return action();
      }),
    ),
  );
  element.classList.add("menu");
  element.addEventListener("click", (event) => event.target === element && element.close());
}

/**
 * A labelled line of text.
 * @param {string} label
 * @param {import("./dom.js").Attributes} attributes
 */
export function field(label, attributes = {}) {
  const input = h("input", { type: "text", autocomplete: "off", ...attributes });
  return { input, element: h("label", { class: "field" }, label, input) };
}

/** @param {string} label @param {import("./dom.js").Attributes} attributes */
export function checkbox(label, attributes = {}) {
  const input = h("input", { type: "checkbox", ...attributes });
  return { input, element: h("label", { class: "choice" }, input, label) };
}

/**
 * Asks in a dialog. If the action fails, the dialog stays, with the reason and with what was typed.
 * @param {{title: string, verb: string, isDangerous?: boolean}} words
 * @param {Child[]} children
 * @param {(cancelled: AbortSignal) => unknown} action
 * @returns {Promise<boolean>} Whether it was done.
 */
export function ask({ title, verb, isDangerous }, children, action) {
  const problem = h("p", { class: "problem", role: "alert" });
  const confirm = h("button", { class: isDangerous ? "danger solid" : "solid" }, verb);
  const cancelled = new AbortController();
  const submit = async (/** @type {Event} */ event) => {
    event.preventDefault();
    if (confirm.hasAttribute("aria-busy")) return;
    confirm.setAttribute("aria-busy", "true");
    fill(problem);
    try {
      await action(cancelled.signal);
      element.close("done");
    } catch (error) {
      fill(problem, messageOf(error));
    }
    confirm.removeAttribute("aria-busy");
  };
  const element = dialog(
    title,
    h(
      "form",
      { submit },
      ...children.map((child) => (typeof child === "string" ? h("p", {}, child) : child)),
      problem,
      actions(
        button("Cancel", () => element.close()),
        confirm,
      ),
    ),
  );
  return new Promise((resolve) =>
    element.addEventListener("close", () => {
      cancelled.abort();
      resolve(element.returnValue === "done");
    }),
  );
}

/** @param {import("./word-diff.js").Piece[]} pieces */
export function marked(pieces) {
  const tags = /** @type {const} */ ({ removed: "del", added: "ins", skipped: "small" });
  return h(
    "p",
    { class: "text" },
    ...pieces.map(({ kind, text }) => (kind === "same" ? text : h(tags[kind], {}, text))),
  );
}
