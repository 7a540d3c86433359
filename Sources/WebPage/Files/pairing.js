// The dialogs that link two machines: one shows a code, and the other is given it.

import { call, ignoreFailure, messageOf } from "./api.js";
import { fill, h } from "./dom.js";
import { machine } from "./status.js";
import {
  actions,
  ask,
  button,
  card,
  checkbox,
  dialog,
  entry,
  field,
  hint,
  loaded,
  toast,
} from "./widgets.js";

/** @typedef {{name: string, address: string, paired: boolean}} Nearby */

/** @param {{name: string, role: string}} other */
function announce({ name, role }) {
  toast(
    role === "member" ? `Paired with ${name}.` : `It is now shared between this machine and ${name}.`,
  );
  machine.refresh();
}

/**
 * Makes an offer, and shows its code until it is taken. Closing the dialog withdraws it.
 * @param {"pair" | "share" | "invite"} command
 * @param {{note?: string, readOnly?: boolean, name?: string}} fields
 * @param {string} title
 * @param {string} [gift] What the code gives.
 */
export async function offer(command, fields, title, gift = "all your notes") {
  const cancelled = new AbortController();
  const body = h("div", { class: "stack", role: "status" }, hint("Making a code…"));
  const close = button("Cancel", () => element.close());
  const element = dialog(title, body, actions(close));
  element.addEventListener("close", () => cancelled.abort());
  /** @param {{code: string, discovery: boolean, addresses: string[], relay?: string}} offered */
  const interim = ({ code, discovery, addresses, relay }) => {
    const words = ["notefolder", command === "invite" ? "accept" : "pair", code];
    if (fields.note) words.push("--guest");
    const fromAfar = relay && command !== "invite" ? [...words, "--relay", `'${relay}'`].join(" ") : "";
    if (!discovery && addresses.length > 0 && command !== "invite") words.push("--address", addresses[0]);
    fill(
      body,
      h("p", { class: "code" }, code),
      h("p", {}, "Enter this code under Machines in the other machine's web app, or run this there:"),
      h("code", { class: "command" }, words.join(" ")),
      fromAfar !== "" && h("p", {}, "Or, from another network:"),
      fromAfar !== "" && h("code", { class: "command" }, fromAfar),
      hint(`Whoever has the code gets ${gift}. It works once. Waiting…`),
    );
  };
  try {
    announce(await call(command, fields, { signal: cancelled.signal, interim }));
    element.close();
  } catch (error) {
    fill(body, h("p", { class: "problem" }, messageOf(error)));
    fill(close, "Close");
  }
}

/** @param {{question: string, name: string}} asked */
async function askToMerge({ question, name }) {
  const agreed = await ask(
    { title: `Merge with ${name}?`, verb: "Merge" },
    [
      `This code is for a whole folder. ${name} gets all your notes with their history, deleted ones too, ` +
        "and you get all of theirs.",
    ],
    () => {},
  );
  await call("answer", { question, agreed }).catch(ignoreFailure);
}

/**
 * Asks for a code, and takes up its offer.
 * @param {string} [inviter] Whose invitation it answers.
 */
export function join(inviter) {
  const plain = { autocapitalize: "off", spellcheck: "false" };
  const code = field("Code", { ...plain, required: true, placeholder: "4172-amber-otter-lamp" });
  const placeholder = "host:port, or relay://…";
  const address = field("Address, if it is not on this network", { ...plain, placeholder });
  const guest = checkbox("Join only as a guest");
  const isInvited = inviter !== undefined;
  const words = isInvited
    ? { title: `Accept from ${inviter}`, verb: "Accept" }
    : { title: "Enter a code", verb: "Join" };
  const children = [
    hint("The other machine shows the code."),
    code.element,
    !isInvited && address.element,
    guest.element,
  ];
  ask(words, children, async (signal) => {
    const place = address.input.value.trim();
    const fields = {
      code: code.input.value.trim(),
      [place.startsWith("relay://") ? "relay" : "address"]: place || undefined,
      guest: guest.input.checked,
      canAsk: true,
    };
    announce(await call(isInvited ? "accept" : "pair", fields, { signal, interim: askToMerge }));
  });
}

/**
 * The machines on the local network, each with a button that invites it.
 * @param {AbortSignal} until
 * @param {(nearby: Nearby) => boolean} mayInvite
 * @param {(name: string, title: string) => unknown} invite
 */
export function nearbyList(until, mayInvite, invite) {
  const list = h("div");
  const reload = loaded(list, until, async () => {
    /** @type {Nearby[]} */
    let machines;
    try {
      ({ machines } = await call("nearby", {}, { signal: until }));
    } catch (error) {
      return [hint(messageOf(error))];
    }
    if (machines.length === 0) {
      return [hint("None found. A machine shows up while it runs notefolder and is visible.")];
    }
    return [
      card(
        machines.map((nearby) => {
          const { name, address, paired } = nearby;
          const isAmbiguous = machines.some((other) => other !== nearby && other.name === name);
          return entry(
            name,
            paired ? `${address} · paired` : address,
            mayInvite(nearby) &&
              button("Invite", () => invite(isAmbiguous ? address : name, `Invite ${name}`), {
                "aria-label": `Invite ${name}`,
              }),
          );
        }),
      ),
    ];
  });
  return h("div", { class: "stack" }, list, actions(button("Look again", reload)));
}
