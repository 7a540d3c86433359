// A note's versions, each with who made it and the words that it changed.

import { call, messageOf, post } from "./api.js";
import { fill, h } from "./dom.js";
import { fullTime } from "./format.js";
import { actions, backLink, button, emptyState, hint, loaded, marked, page, toast } from "./widgets.js";
import { abridged, wordDiff } from "./word-diff.js";

/** @typedef {{id: string, author: string, time: string, message: string, excerpt: string}} Save */
/** @typedef {{kind: string, path: string, from?: string, author: string, time: string}} Happening */

const PAGE_VERSIONS = 50;
/** This many of the latest are unfolded from the start. */
const OPEN_VERSIONS = 3;

/** @param {import("./courier.js").Courier} courier @param {Save} save @param {boolean} isOpen */
function version(courier, save, isOpen) {
  const target = { note: courier.state.note, at: save.id };
  const run = (/** @type {string} */ command) => async () => {
    await courier.delivered();
    toast((await call(command, target)).message);
    location.hash = `#/note/${target.note}`;
  };
  const body = h("div", {}, hint("Loading…"));
  let isLoaded = false;
  const toggle = async () => {
    if (isLoaded || !details.open) return;
    try {
      const change = await post("change", target);
      isLoaded = true;
      fill(
        body,
        change.old === change.new
          ? hint("The text did not change.")
          : marked(abridged(wordDiff(change.old, change.new))),
        !courier.isReadOnly &&
          actions(button("Restore version", run("restore")), button("Undo change", run("undo"))),
      );
    } catch (error) {
      fill(body, hint(messageOf(error)));
    }
  };
  const summary = h(
    "summary",
    {},
    h(
      "div",
      {},
      h("strong", {}, save.author),
      h("time", { datetime: save.time }, fullTime(save.time)),
      hint(save.message || save.excerpt),
    ),
  );
  /** @type {HTMLDetailsElement} */
  const details = h("details", { class: "card", open: isOpen, toggle }, summary, body);
  return details;
}

/** @param {Happening} event */
function happening({ kind, path, from, author, time }) {
  return hint(
    `${author} ${kind === "renamed" ? `renamed ${from} to ${path}` : "deleted it"}, ${fullTime(time)}.`,
  );
}

/** @param {import("./courier.js").Courier} courier @param {AbortSignal} until */
export function historyScreen(courier, until) {
  const { note } = courier.state;
  const [versions, authors] = [
    h("div", { class: "stack" }),
    h("select", { "aria-label": "Author" }, new Option("By everyone", "")),
  ];
  let limit = PAGE_VERSIONS;
  const reload = loaded(versions, until, async () => {
    // What was just typed belongs in the list, but the list is of use without it.
    await courier.delivered().catch(() => {});
    /** @type {{versions: Save[], events: Happening[], more: boolean}} */
    const log = await call("log", { note, limit, by: authors.value || undefined });
    for (const { author } of log.versions) {
      if (![...authors.options].some(({ value }) => value === author)) {
        authors.add(new Option(`By ${author}`, author));
      }
    }
    const entries = [
      ...log.versions.map((save, index) => ({
        time: save.time,
        element: version(courier, save, index < OPEN_VERSIONS),
      })),
      ...log.events.map((event) => ({ time: event.time, element: happening(event) })),
    ].sort((one, other) => other.time.localeCompare(one.time));
    const showMore = () => {
      limit *= 2;
      return reload();
    };
    return [
      ...entries.map(({ element }) => element),
      entries.length === 0 && emptyState("history", "No versions yet", "Each burst of typing becomes one."),
      log.more && button("Show older versions", showMore),
    ];
  });
  authors.addEventListener("change", reload);
  return page(
    "History",
    h("div", { class: "stack" }, actions(authors), versions),
    backLink(`#/note/${note}`, "Back to the note"),
  );
}
