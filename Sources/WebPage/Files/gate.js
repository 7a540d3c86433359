// What a browser sees while it is not signed in.

import { h, offerDownload } from "./dom.js";
import { readDraft, storedDrafts } from "./draft-store.js";
import { outbox } from "./outbox.js";
import { actions, ask, button, field, hint, section } from "./widgets.js";

/**
 * The secret in a sign-in link, or in its fragment.
 * @param {string} link
 */
export const secretIn = (link) => /#key=([^&\s]+)/.exec(link)?.[1];

/** Text that never reached the machine is the person's only copy, so it outlasts the sign-in. */
async function unsentTexts() {
  const ids = new Set([...outbox.unsent, ...(await storedDrafts())].map(({ id }) => id));
  const drafts = await Promise.all([...ids].map(async (id) => outbox.stateOf(id) ?? readDraft(id)));
  return drafts.flatMap((draft) => {
    if (!draft) return [];
    const discard = () =>
      ask(
        { title: "Discard this text?", verb: "Discard", isDangerous: true },
        ["It is only in this browser, so it cannot be brought back."],
        async () => {
          await outbox.discard(draft.id);
          element.remove();
        },
      );
    /** @type {HTMLElement} */
    const element = h(
      "details",
      { class: "card" },
      h("summary", {}, h("strong", {}, draft.title)),
      h(
        "div",
        {},
        h("p", { class: "text" }, draft.text),
        actions(
          button("Download", () => offerDownload(draft.text, `${draft.title}.txt`)),
          button("Discard", discard, { class: "danger" }),
        ),
      ),
    );
    return [element];
  });
}

/** @param {string} problem Why the last link did not work. @param {(secret: string) => unknown} enter */
export function gate(problem, enter) {
  const link = field("Or paste the link here", {
    autocapitalize: "off",
    spellcheck: "false",
    required: true,
  });
  const message = h("p", { class: "problem", role: "alert" }, problem);
  const submit = (/** @type {Event} */ event) => {
    event.preventDefault();
    const secret = secretIn(link.input.value);
    if (secret) enter(secret);
    else message.textContent = "That is no sign-in link. Copy all of it, with the part after #key=.";
  };
  const element = h(
    "div",
    { class: "column stack" },
    h("img", { src: "/icon.svg", alt: "", width: "64", height: "64" }),
    h("h1", {}, "Sign in to your notes"),
    message,
    h("p", {}, "On the machine that has your notes, run this, and open the link that it prints:"),
    h("code", { class: "command" }, "notefolder web"),
    hint("For a phone, add --lan and scan the code. A link signs in one browser, within ten minutes."),
    h("form", { submit }, link.element, actions(h("button", {}, "Sign in"))),
  );
  unsentTexts().then(
    (texts) =>
      texts.length > 0 &&
      element.append(
        section(
          "Not sent yet",
          hint("These edits are kept here, and are sent when you sign in again."),
          ...texts,
        ),
      ),
  );
  return element;
}
