// Paired machines, those nearby, invitations, and whether strangers can see this one.

import { call, messageOf } from "./api.js";
import { h, refill } from "./dom.js";
import { counted, fullTime } from "./format.js";
import { join, nearbyList, offer } from "./pairing.js";
import { machine } from "./status.js";
import { stream } from "./stream.js";
import {
  actions,
  ask,
  button,
  card,
  checkbox,
  entry,
  hint,
  loaded,
  page,
  section,
  toast,
} from "./widgets.js";

/** @param {import("./status.js").Peer} peer */
function peerEntry({ name, id, connected, role, owner, lastSeen, unsent, detail }) {
  const facts = [
    connected ? "Connected" : lastSeen ? `Last seen ${fullTime(lastSeen)}` : "Not connected",
    role === "member" ? "has the whole folder" : owner ? "shares notes with you" : "guest",
    unsent > 0 && `${counted(unsent, "change")} to send`,
    !connected && detail,
  ];
  const unpair = () =>
    ask(
      { title: `Unpair ${name}?`, verb: "Unpair", isDangerous: true },
      ["It is removed on all your machines. It keeps the files that it has, and gets no more changes."],
      () => call("unpair", { name: id }).then(() => void machine.refresh()),
    );
  const element = entry(
    name,
    facts.filter(Boolean).join(" · "),
    button("Unpair", unpair, { class: "danger", "aria-label": `Unpair ${name}` }),
  );
  element.classList.add(connected ? "connected" : "away");
  return element;
}

/** @param {{name: string, address: string}} invitation */
function invitationEntry({ name, address }) {
  const decline = async () => {
    await call("decline");
    machine.refresh();
  };
  return entry(
    name,
    `Invites you, from ${address}`,
    button("Decline", decline),
    button("Accept", () => join(name), { class: "solid" }),
  );
}

/** @param {AbortSignal} until */
function visibility(until) {
  const element = h("div");
  loaded(element, until, async () => {
    const { visible } = await call("visible");
    const choice = checkbox("Visible to strangers on the network", { role: "switch", checked: visible });
    choice.input.addEventListener("change", async () => {
      const on = choice.input.checked;
      await call("visible", { on }).catch((error) => {
        choice.input.checked = !on;
        toast(messageOf(error));
      });
    });
    return [
      choice.element,
      hint("They see its name, and can invite it. Paired machines find it either way."),
    ];
  });
  return element;
}

/** @param {AbortSignal} until */
export function machinesScreen(until) {
  const [invitations, peers] = [h("div"), h("div")];
  const update = () => {
    const { status } = machine;
    const invited = status?.invitations ?? [];
    refill(invitations, invited, () => [
      invited.length > 0 && section("Invitations", card(invited.map(invitationEntry))),
    ]);
    refill(peers, [status?.peers, stream.state], () => {
      if (!status) {
        return [
          hint(stream.state === "lost" ? "These are listed once the machine can be reached." : "Loading…"),
        ];
      }
      if (status.peers.length > 0) return [card(status.peers.map(peerEntry))];
      return [
        hint(`${status.name} is not paired yet. Pair another machine to keep the whole folder on both.`),
      ];
    });
  };
  machine.changed.listen(update, until);
  machine.refresh();
  update();
  return page(
    "Machines",
    h(
      "div",
      {},
      invitations,
      section(
        "Paired",
        peers,
        actions(
          button("Pair a machine", () => offer("pair", {}, "Pair a machine"), { class: "solid" }),
          button("Enter a code", () => join()),
        ),
      ),
      section(
        "Nearby",
        nearbyList(
          until,
          ({ paired }) => !paired,
          (name, title) => offer("invite", { name }, title),
        ),
      ),
      section("This machine", visibility(until)),
    ),
  );
}
