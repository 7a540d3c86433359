// Who has a note, and lending it to somebody else.

import { call } from "./api.js";
import { catalog } from "./catalog.js";
import { h } from "./dom.js";
import { nearbyList, offer } from "./pairing.js";
import {
  actions,
  ask,
  backLink,
  button,
  card,
  checkbox,
  entry,
  hint,
  loaded,
  page,
  section,
} from "./widgets.js";

/** @typedef {{name: string, id: string, access: keyof typeof ACCESS}} Member */

const ACCESS = { owner: "Owner", write: "Can edit", read: "Can read" };

/** @param {import("./courier.js").Courier} courier @param {AbortSignal} until */
export function sharingScreen(courier, until) {
  const { note } = courier.state;
  const owner = catalog.notes.get(note)?.owner;
  const members = h("div");

  /** @param {Member} member */
  const unshare = ({ name, id }) =>
    ask(
      { title: `Stop sharing with ${name}?`, verb: "Stop sharing", isDangerous: true },
      ["They keep the note as it is now, and get no more changes."],
      () => call("unshare", { note, name: id }).then(reload),
    );
  const reload = loaded(members, until, async () => {
    /** @type {{members: Member[]}} */
    const found = await call("members", { note });
    return [
      card(
        found.members.map((member) =>
          entry(
            member.name,
            ACCESS[member.access],
            !owner &&
              member.access !== "owner" &&
              button("Remove", () => unshare(member), {
                class: "danger",
                "aria-label": `Remove ${member.name}`,
              }),
          ),
        ),
      ),
    ];
  });

  const readOnly = checkbox("Read-only");
  /** @type {(command: "share" | "invite", title: string, name?: string) => Promise<void>} */
  const lend = (command, title, name) =>
    offer(command, { note, readOnly: readOnly.input.checked, name }, title).then(reload);
  const body = h("div", {}, section("Who has this note", members));
  if (owner) {
    body.append(section("Share it", hint(`Only ${owner} can share this note with others.`)));
  } else {
    body.append(
      section(
        "Share it",
        hint("A guest gets this note alone, and its history from now on."),
        actions(
          button("Share with a code", () => lend("share", "Share this note"), { class: "solid" }),
          readOnly.element,
        ),
      ),
      section(
        "Nearby",
        nearbyList(
          until,
          () => true,
          (name, title) => lend("invite", title, name),
        ),
      ),
    );
  }
  return page("Sharing", body, backLink(`#/note/${note}`, "Back to the note"));
}
