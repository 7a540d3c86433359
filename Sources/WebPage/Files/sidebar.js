// What surrounds the list: the state of the link, things that need attention, and the way to other screens.

import { h, icon, part, refill } from "./dom.js";
import { counted } from "./format.js";
import { installation } from "./install.js";
import { newNoteHere } from "./note-list.js";
import { outbox } from "./outbox.js";
import { machine } from "./status.js";
import { stream } from "./stream.js";
import { button } from "./widgets.js";

/** @type {[string, string, import("./dom.js").IconName][]} */
const SCREENS = [
  ["machines", "Machines", "machine"],
  ["review", "Review", "review"],
  ["trash", "Trash", "trash"],
  ["settings", "Settings", "settings"],
];

export function updateSidebar() {
  const { status, attentionCount } = machine;
  const isLost = stream.state === "lost";
  const words = isLost ? "Offline" : stream.isOpen ? stream.hello.name : "Connecting…";
  part("link").className = stream.state;
  refill(part("link"), words, () => [words]);

  const unsent = isLost ? new Set(outbox.unsent.map(({ note }) => note)).size : 0;
  const inviter = status?.invitations[0]?.name;
  const isOnlineOnly = installation.offline === "unavailable";
  refill(part("notices"), [unsent, inviter, isOnlineOnly, status?.paused], () => [
    unsent > 0 &&
      h("p", { class: "banner" }, `Edits to ${counted(unsent, "note")} are sent when the machine is back.`),
    status?.paused &&
      h("p", { class: "banner" }, "Syncing is paused. Run “notefolder resume” on the machine."),
    inviter !== undefined &&
      h("a", { class: "banner", href: "#/machines" }, `${inviter} invites you. Answer`),
    isOnlineOnly && h("a", { class: "quiet", href: "#/settings" }, "This app will not open offline. See why"),
  ]);

  const current = location.hash.split("/")[1];
  for (const [index, [name, label, picture]] of SCREENS.entries()) {
    const link = part("screens").children[index];
    const count = name === "review" ? attentionCount : 0;
    link.setAttribute("aria-current", String(name === current));
    refill(link, count, () => [
      icon(picture),
      label,
      count > 0 && h("span", { class: "badge" }, String(count)),
    ]);
  }
}

export function startSidebar() {
  part("search").before(icon("search"));
  part("screens").append(...SCREENS.map(([name]) => h("a", { href: `#/${name}` })));
  part("screens").before(button([icon("add"), "New note"], newNoteHere, { id: "new", class: "solid" }));
  for (const signal of [machine.changed, outbox.changed, installation.changed]) signal.listen(updateSidebar);
}
