// What waits for a person: guesses and conflicts with their versions side by side, held deletions, and
// problems.

import { call, ignoreFailure } from "./api.js";
import { h, refill } from "./dom.js";
import { counted, fullTime, listed } from "./format.js";
import { machine } from "./status.js";
import {
  actions,
  button,
  card,
  emptyState,
  entry,
  hint,
  loaded,
  marked,
  page,
  section,
  toast,
} from "./widgets.js";
import { wordDiff } from "./word-diff.js";

/**
 * @typedef {object} Item
 * @property {string} id
 * @property {string} path
 * @property {string} kind
 * @property {string[]} authors
 * @property {string} time
 * @property {string} why
 * @property {string} accept What accepting does.
 * @property {string} reverse
 * @property {{label: string, text: string}[]} texts
 */

/** @param {Item} item @param {() => Promise<void>} reload */
function itemCard({ id, path, kind, authors, time, why, accept, reverse, texts }, reload) {
  /** @type {(action: string, keep?: number) => () => Promise<void>} */
  const settle = (action, keep) => async () => {
    toast((await call("review", { action, id, keep })).message);
    machine.refresh();
    await reload();
  };
  const hasVersions = kind === "text" && texts.length > 1;
  const sides = texts.map(({ label, text }, index) => {
    // Each side has the words marked that the first other side lacks.
    const other = texts[index === 0 ? 1 : 0]?.text ?? text;
    return h(
      "div",
      { class: "side" },
      h("h3", {}, label),
      text ? marked(wordDiff(other, text).filter((piece) => piece.kind !== "removed")) : hint("Nothing"),
      hasVersions &&
        button("Keep only this", settle("reverse", index + 1), { "aria-label": `Keep only this: ${label}` }),
    );
  });
  return h(
    "article",
    { class: "card stack item" },
    h("div", {}, h("h2", {}, path), hint([listed(authors), fullTime(time)].filter(Boolean).join(" · "))),
    h("p", {}, why),
    sides.length > 0 && h("div", { class: "sides" }, ...sides),
    h("div", { class: "outcome" }, button("Accept", settle("accept"), { class: "solid" }), hint(accept)),
    !hasVersions && h("div", { class: "outcome" }, button("Reverse", settle("reverse")), hint(reverse)),
  );
}

/** @param {number} count */
function heldDeletions(count) {
  /** @type {(action: string, outcome: string) => () => Promise<void>} */
  const settle = (action, outcome) => async () => {
    toast(`${outcome} ${counted((await call("deletions", { action })).count, "file")}.`);
    machine.refresh();
  };
  return section(
    "Held deletions",
    h(
      "div",
      { class: "card stack item" },
      h(
        "p",
        {},
        `${counted(count, "file")} went at once, here or at a guest's. Your other machines have them.`,
      ),
      actions(
        button("Bring them back", settle("undo", "Brought back"), { class: "solid" }),
        button("Delete everywhere", settle("apply", "Deleted"), { class: "danger" }),
      ),
    ),
  );
}

/** @param {AbortSignal} until */
export function reviewScreen(until) {
  const [troubles, items] = [h("div"), h("div", { class: "stack" })];
  /** @type {(review: {items: Item[]}) => string} */
  const idsOf = (review) => review.items.map(({ id }) => id).join();
  let shown = "";
  /** @type {() => Promise<void>} */
  const reload = loaded(items, until, async () => {
    /** @type {{items: Item[]}} */
    const review = await call("review");
    shown = idsOf(review);
    if (review.items.length > 0) return review.items.map((item) => itemCard(item, reload));
    return [
      emptyState(
        "check",
        "Nothing to review",
        "When edits collide, or notefolder has to guess, it asks you here.",
      ),
    ];
  });
  // The count alone would miss one item taking another's place.
  const reloadIfChanged = async () => {
    if (!machine.status || (machine.status.review === 0 && shown === "")) return;
    const review = await call("review").catch(ignoreFailure);
    if (review && idsOf(review) !== shown) reload();
  };
  const update = () => {
    const { status } = machine;
    const [held, problems] = [status?.heldDeletions ?? 0, status?.problems ?? []];
    refill(troubles, [held, problems], () => [
      held > 0 && heldDeletions(held),
      problems.length > 0 &&
        section("Problems", card(problems.map(({ path, message }) => entry(path || "The folder", message)))),
    ]);
  };
  machine.changed.listen(update, until);
  machine.changed.listen(reloadIfChanged, until);
  update();
  return page("Review", h("div", { class: "stack" }, troubles, items));
}
