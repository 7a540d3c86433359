// Builds elements. Strings become text nodes, so nothing that a note or a peer says is ever parsed as HTML.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, string | boolean | undefined | ((event: any) => unknown)>} Attributes */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} [attributes] A function listens for the event of that name.
 * @param {Child[]} children
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (typeof value === "string" || value) element.setAttribute(name, value === true ? "" : value);
  }
  fill(element, ...children);
  return element;
}

/** @param {Element} element @param {Child[]} children */
export function fill(element, ...children) {
  element.replaceChildren(...children.flatMap((child) => child || []));
}

/** @type {WeakMap<Element, string>} */
const shown = new WeakMap();

/**
 * Fills an element, unless it shows the same facts already. That keeps focus, and a tap that is under way.
 * @param {Element} element
 * @param {unknown} facts All that the children depend on.
 * @param {() => Child[]} children
 */
export function refill(element, facts, children) {
  const key = JSON.stringify([facts]);
  if (shown.get(element) === key) return;
  shown.set(element, key);
  fill(element, ...children());
}

/**
 * An element of index.html.
 * @param {string} id
 */
export const part = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** Strokes on a grid of 24. */
const ICONS = {
  add: "M12 5v14M5 12h14",
  alert: "M12 4 2.5 20h19zM12 10v4M12 17v.1",
  attach: "m19 11-7.5 7.5a4.6 4.6 0 0 1-6.5-6.5l8-8a3.1 3.1 0 0 1 4.4 4.4l-8 8a1.5 1.5 0 0 1-2.2-2.2L14 7.5",
  back: "m15 5-7 7 7 7",
  check: "m5 13 4.5 4.5L19 7",
  download: "M12 4v11m-5-5 5 5 5-5M5 20h14",
  eye: "M2 12s3.6-7 10-7 10 7 10 7-3.6 7-10 7S2 12 2 12zM9 12a3 3 0 1 0 6 0 3 3 0 0 0-6 0",
  folder: "M3 5h6l2 3h10v11H3z",
  history: "M4 12a8 8 0 1 0 2.5-5.8L4 8.5M4 4v4.5h4.5M12 8v4l3 2",
  machine: "M5 5h14v11H5zM2 19h20",
  more: "M12 4a1 1 0 1 0 .01 0zM12 11a1 1 0 1 0 .01 0zM12 18a1 1 0 1 0 .01 0z",
  note: "M6 3h8l5 5v13H6zM14 3v5h5M9.5 13h6M9.5 17h4",
  pen: "m4 20 1-4.5L16.5 4 20 7.5 8.5 19zM14 6.5l3.5 3.5",
  people: "M6 8a3 3 0 1 0 6 0 3 3 0 0 0-6 0M3 20a6 6 0 0 1 12 0M16 5a3 3 0 0 1 0 6M18 15a6 6 0 0 1 3 5",
  redo: "m15 5 5 5-5 5M20 10H9a5 5 0 0 0 0 10h2",
  review: "M4 5h6v14H4zM14 5h6v14h-6z",
  search: "M4 11a7 7 0 1 0 14 0 7 7 0 0 0-14 0m12 5 4.5 4.5",
  settings: "M4 7h9m4 0h3M4 17h3m4 0h9M13 7a2 2 0 1 0 4 0 2 2 0 0 0-4 0M7 17a2 2 0 1 0 4 0 2 2 0 0 0-4 0",
  trash: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13M10 11v5M14 11v5",
  undo: "m9 5-5 5 5 5M4 10h11a5 5 0 0 1 0 10h-2",
};

/** @typedef {keyof typeof ICONS} IconName */

/** @param {IconName} name */
export function icon(name) {
  const space = "http://www.w3.org/2000/svg";
  const [picture, path] = [document.createElementNS(space, "svg"), document.createElementNS(space, "path")];
  picture.setAttribute("viewBox", "0 0 24 24");
  picture.setAttribute("aria-hidden", "true");
  path.setAttribute("d", ICONS[name]);
  picture.append(path);
  return picture;
}

/**
 * Hands bytes to the browser to save. Their type keeps it from ever opening them as a page.
 * @param {BlobPart} bytes
 * @param {string} name
 */
export function offerDownload(bytes, name) {
  const href = URL.createObjectURL(new Blob([bytes], { type: "application/octet-stream" }));
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
