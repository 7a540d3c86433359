// This browser: opening offline, the home screen, the keyboard, and signing out.

import { signOut } from "./api.js";
import { cacheChanged, cachedCount, MOST_CHARACTERS, MOST_NOTES } from "./cache.js";
import { catalog } from "./catalog.js";
import { fill, h, refill } from "./dom.js";
import { counted } from "./format.js";
import { installation } from "./install.js";
import { outbox } from "./outbox.js";
import { coalesced } from "./signal.js";
import { stream } from "./stream.js";
import { actions, ask, button, hint, page, section, toast } from "./widgets.js";

const SHORTCUTS = [
  ["Ctrl K or /", "Search"],
  ["↑ ↓ Enter", "Choose a note"],
  ["N", "New note, from the list"],
  ["Ctrl E", "Preview, and back"],
  ["Ctrl Z, Ctrl Shift Z", "Undo and redo your own typing"],
  ["Esc", "Go to the list"],
];

/** @returns {import("./dom.js").Child[]} */
function offlineState() {
  if (installation.offline === "preparing") return [h("p", {}, "Getting ready to open offline…")];
  if (installation.offline === "ready") return [h("p", {}, "This app opens offline.")];
  const warning = h(
    "p",
    { class: "banner" },
    "This app will not open offline. A page that is open keeps working, and keeps your edits.",
  );
  if (!stream.hello.authority) {
    return [
      warning,
      hint("That needs a certificate that this browser trusts, and a window that is not private."),
    ];
  }
  return [
    warning,
    h(
      "p",
      {},
      "To change that, have this device trust the machine's certificate. It is good for that name only.",
    ),
    actions(h("a", { href: "/authority.crt", class: "button solid" }, "Get the certificate")),
    h(
      "ul",
      { class: "steps" },
      h(
        "li",
        {},
        h("strong", {}, "Android: "),
        "in Settings, search for “CA certificate”, and install the file that you downloaded.",
      ),
      h(
        "li",
        {},
        h("strong", {}, "iPhone and iPad: "),
        "in Settings, install the profile. Then turn it on in General, About, Certificate Trust Settings.",
      ),
      h(
        "li",
        {},
        h("strong", {}, "A computer: "),
        "import it as an authority in the browser's certificate settings.",
      ),
    ),
    hint("Then close the browser, and open this page again."),
  ];
}

/** @returns {import("./dom.js").Child[]} */
function homeScreen() {
  const { offer, isInstalled } = installation;
  if (isInstalled) return [h("p", {}, "The app is installed.")];
  return [
    offer
      ? actions(button("Install the app", () => offer.prompt(), { class: "solid" }))
      : h(
          "p",
          {},
          "Choose “Add to Home Screen” or “Install” in the browser's menu, or under Share on an iPhone.",
        ),
    hint("Unless it is installed, Safari may clear what is kept here after a week unused, unsent edits too."),
  ];
}

function askToSignOut() {
  const { length } = outbox.unsent;
  ask(
    { title: "Sign out?", verb: "Sign out", isDangerous: true },
    [
      "The copies of your notes are removed from this browser. Signing in again takes a new link.",
      length > 0 &&
        `Unsent edits to ${counted(length, "note")} stay here, and are sent after the next sign-in.`,
    ],
    () =>
      signOut().catch(() =>
        toast(
          "Signed out, but the machine could not be told. Remove this browser with “notefolder web revoke”.",
        ),
      ),
  );
}

/** @param {AbortSignal} until */
export function settingsScreen(until) {
  const [offline, home, copies, who] = [
    h("div", { class: "stack" }),
    h("div", { class: "stack" }),
    hint(),
    h("p"),
  ];
  const update = () => {
    const { name, device, authority } = stream.hello;
    refill(offline, [installation.offline, authority], offlineState);
    refill(home, [Boolean(installation.offer), installation.isInstalled], homeScreen);
    fill(who, device ? `Signed in to ${name} as ${device}.` : "Signed in.");
  };
  const count = coalesced(async () => {
    fill(
      copies,
      `${(await cachedCount()).toLocaleString()} of ${counted(catalog.notes.size, "note")} kept here. ` +
        `The newest ${MOST_NOTES.toLocaleString()} are kept, ` +
        `up to ${MOST_CHARACTERS / 1e6} million characters, ` +
        "with those that you opened last. Pictures are not.",
    );
  }, 500);
  for (const signal of [installation.changed, stream.changed]) signal.listen(update, until);
  for (const signal of [cacheChanged, catalog.changed]) signal.listen(count, until);
  update();
  count();
  const keyboard = section(
    "Keyboard",
    h(
      "dl",
      {},
      ...SHORTCUTS.flatMap(([keys, effect]) => [h("dt", {}, h("kbd", {}, keys)), h("dd", {}, effect)]),
    ),
    hint("On a Mac, ⌘ takes the place of Ctrl."),
  );
  keyboard.classList.add("with-keyboard");
  return page(
    "Settings",
    h(
      "div",
      {},
      section("Offline", offline, copies),
      section("Home screen", home),
      keyboard,
      section("This browser", who, actions(button("Sign out", askToSignOut, { class: "danger" }))),
    ),
  );
}
