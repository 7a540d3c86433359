// Who has a note or a folder, and lending it to somebody else.

import { call } from "./api.js";
import { catalog } from "./catalog.js";
import { h } from "./dom.js";
import { nearbyList, offer } from "./pairing.js";
import { directoryOf } from "./paths.js";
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

/** @typedef {{name: string, id: string, access: keyof typeof ACCESS, through?: string}} Member */

const ACCESS = { owner: "Owner", write: "Can edit", read: "Can read" };

/** @param {string} folder @param {string} label */
export const folderSharingLink = (folder, label) =>
  h("a", { class: "folder-link", href: `#/folder/${encodeURIComponent(folder)}` }, label);

/** @param {import("./courier.js").Courier} courier @param {AbortSignal} until */
export function sharingScreen(courier, until) {
  const { note } = courier.state;
  const { owner, path = "" } = catalog.notes.get(note) ?? {};
  const body = sharing(note, "note", owner, until);
  const folder = directoryOf(path);
  if (folder && !owner) body.append(section("Its folder", folderSharingLink(folder, `Share ${folder}`)));
  return page("Sharing", body, backLink(`#/note/${note}`, "Back to the note"));
}

/**
 * @param {string} encoded The folder's path, as the address has it.
 * @returns {((until: AbortSignal) => HTMLElement) | undefined} Nothing if that is no path.
 */
export function folderSharingScreen(encoded) {
  try {
    const folder = decodeURIComponent(encoded);
    return (until) => {
      const inside = catalog.sorted.filter((note) => note.path.startsWith(`${folder}/`));
      const owner = inside.every((note) => note.owner) ? inside[0]?.owner : undefined;
      return page(`Sharing ${folder}`, sharing(folder, "folder", owner, until));
    };
  } catch {
    return undefined;
  }
}

/**
 * @param {string} note A note's id, or a folder's path.
 * @param {"note" | "folder"} kind
 * @param {string | undefined} owner
 * @param {AbortSignal} until
 */
function sharing(note, kind, owner, until) {
  const members = h("div");

  /** @param {Member} member */
  const unshare = ({ name, id }) =>
    ask(
      { title: `Stop sharing with ${name}?`, verb: "Stop sharing", isDangerous: true },
      [`They keep the ${kind} as it is now, and get no more changes.`],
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
            ACCESS[member.access] + (member.through ? `, as part of ${member.through}` : ""),
            !owner &&
              !member.through &&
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
    offer(command, { note, readOnly: readOnly.input.checked, name }, title, `this ${kind}`).then(reload);
  const body = h("div", {}, section(`Who has this ${kind}`, members));
  if (owner) {
    body.append(section("Share it", hint(`Only ${owner} can share this ${kind} with others.`)));
  } else {
    body.append(
      section(
        "Share it",
        hint(`A guest gets this ${kind} alone, and its history from now on.`),
        actions(
          button("Share with a code", () => lend("share", `Share this ${kind}`), { class: "solid" }),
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
  return body;
}
