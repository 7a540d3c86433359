// Turns the machine's HTML for a note into elements. The HTML is parsed where nothing can load or run, and
// only known tags and attributes are copied out of it, so that safety does not rest on the Markdown library
// alone.

import { h } from "./dom.js";

/**
 * @typedef {object} Builder Makes the elements that refer to something.
 * @property {(target: string, children: Node[]) => Node} link
 * @property {(target: string, description: string) => Node} picture
 * @property {(name: string, label: string, isEmbedded: boolean) => Node} wikiLink
 * @property {(line: number, column: number, isTicked: boolean) => HTMLElement} task Both count from 1.
 */

const PLAIN_TAGS = new Set(
  "p h1 h2 h3 h4 h5 h6 ul ol li blockquote pre code em strong del hr br table thead tbody tr th td".split(
    " ",
  ),
);
/** Markdown nests without limit, and a browser's layout does not. */
const DEEPEST_NESTING = 40;
const WIKI_LINK = /(!?)\[\[([^[\]|\n]+)(?:\|([^[\]\n]+))?\]\]/g;

/** @param {string} text @param {Builder} builder */
function withWikiLinks(text, builder) {
  const nodes = [];
  let done = 0;
  for (const { 0: whole, 1: bang, 2: name, 3: label, index = 0 } of text.matchAll(WIKI_LINK)) {
    nodes.push(new Text(text.slice(done, index)), builder.wikiLink(name.trim(), label ?? name, bang !== ""));
    done = index + whole.length;
  }
  return [...nodes, new Text(text.slice(done))];
}

/** @param {Node} source @param {Builder} builder @param {number} depth @returns {Node[]} */
function copied(source, builder, depth) {
  if (source instanceof Text) {
    const isLiteral = source.parentElement?.closest("code, a");
    return isLiteral ? [new Text(source.data)] : withWikiLinks(source.data, builder);
  }
  if (!(source instanceof HTMLElement)) return [];
  if (depth > DEEPEST_NESTING) return [new Text(source.textContent ?? "")];
  const tag = source.localName;
  const attribute = (/** @type {string} */ name) => source.getAttribute(name) ?? "";
  const children = () => [...source.childNodes].flatMap((child) => copied(child, builder, depth + 1));
  if (tag === "a") return [builder.link(attribute("href"), children())];
  if (tag === "img") return [builder.picture(attribute("src"), attribute("alt"))];
  if (tag === "input") {
    const item = source.closest("li");
    const [line, column] = (item?.dataset.sourcepos ?? "").split(/[:-]/).map(Number);
    if (!line) return [];
    const task = builder.task(line, column, source.hasAttribute("checked"));
    task.setAttribute("aria-label", item?.textContent?.trim().split("\n")[0] || "Task");
    return [h("label", { class: "task" }, task)];
  }
  if (!PLAIN_TAGS.has(tag)) return [];
  const element = document.createElement(tag);
  for (const child of children()) element.append(child);
  if (element.querySelector(":scope > .task") && tag === "li") element.className = "with-task";
  if (tag === "ol" && /^\d+$/.test(attribute("start"))) element.setAttribute("start", attribute("start"));
  if (["center", "right"].includes(attribute("align"))) element.style.textAlign = attribute("align");
  if (/^(p|h\d)$/.test(tag)) element.dir = "auto";
  // These scroll sideways, which a keyboard can do only with the focus on them.
  if (tag === "pre" || tag === "table") element.tabIndex = 0;
  return [element];
}

/** @param {string} html @param {Builder} builder */
export function elementsOf(html, builder) {
  const fragment = new DocumentFragment();
  for (const source of new DOMParser().parseFromString(html, "text/html").body.childNodes) {
    fragment.append(...copied(source, builder, 0));
  }
  return fragment;
}
