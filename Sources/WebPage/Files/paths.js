// Paths within the folder, and the links in a note that name them.

/** @param {string} path */
export const directoryOf = (path) => path.slice(0, Math.max(path.lastIndexOf("/"), 0));

/** @param {string} path */
export const nameOf = (path) => path.slice(path.lastIndexOf("/") + 1);

/**
 * In lower case, without the dot.
 * @param {string} path
 */
export const endingOf = (path) => /\.([^./]+)$/.exec(path)?.[1].toLowerCase() ?? "";

/**
 * The form in which names and words are compared.
 * @param {string} text
 */
export const folded = (text) => text.normalize("NFC").toLowerCase();

/** The kinds of file that the preview shows, by ending. */
export const PICTURE_TYPES = new Map([
  ["png", "image/png"],
  ["jpg", "image/jpeg"],
  ["jpeg", "image/jpeg"],
  ["gif", "image/gif"],
  ["webp", "image/webp"],
  ["avif", "image/avif"],
  ["bmp", "image/bmp"],
  ["svg", "image/svg+xml"],
]);

/**
 * Whether a link leads out of the folder, to a site or another program.
 * @param {string} target
 */
export const isRemote = (target) => /^([a-z][a-z0-9+.-]*:|\/\/)/i.test(target);

/**
 * Takes percent signs that encode nothing as they are.
 * @param {string} text
 */
export function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/**
 * The path that a link means, or null if that is outside the folder.
 * @param {string} from The path of the note that has the link.
 * @param {string} target
 */
export function resolved(from, target) {
  const parts = target.startsWith("/") ? [] : from.split("/").slice(0, -1);
  for (const part of target.split("/")) {
    if (part === "..") {
      if (parts.pop() === undefined) return null;
    } else if (part !== "" && part !== ".") {
      parts.push(part);
    }
  }
  return parts.join("/");
}

/**
 * Finds the notes that `[[wiki]]` links mean: by path, else by file name or title, the nearest first.
 * @template {{path: string, title: string}} Note
 * @param {Note[]} notes
 * @param {string} from The path of the note that has the links.
 * @returns {(name: string) => Note | undefined}
 */
export function wikiFinder(notes, from) {
  /** @type {Map<string, Note>} */
  const byPath = new Map();
  /** @type {Map<string, Note>} */
  const byName = new Map();
  for (const note of notes) {
    const path = folded(note.path);
    const bare = path.replace(/\.[^./]+$/, "");
    const isNear = directoryOf(note.path) === directoryOf(from);
    byPath.set(path, note);
    if (!byPath.has(bare)) byPath.set(bare, note);
    for (const name of [nameOf(path), nameOf(bare), folded(note.title)]) {
      if (isNear || !byName.has(name)) byName.set(name, note);
    }
  }
  return (name) =>
    byPath.get(folded(resolved(from, name) ?? "")) ?? byPath.get(folded(name)) ?? byName.get(folded(name));
}

/**
 * The Markdown for a file that lies beside the note.
 * @param {string} name
 */
export function linkTo(name) {
  const label = name.replace(/[\\[\]*_`<]/g, "\\$&").replace(/\s/g, " ");
  const escape = (/** @type {string} */ sign) =>
    sign === "(" ? "%28" : sign === ")" ? "%29" : encodeURIComponent(sign);
  const target = name.replace(/[\s%#?:&<>()\\"]/g, escape);
  return `${PICTURE_TYPES.has(endingOf(name)) ? "!" : ""}[${label}](${target})`;
}
