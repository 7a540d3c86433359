// Numbers, times and excerpts, as a person reads them.

const DAY_MILLIS = 86_400_000;
const EXCERPT_UNITS = 160;

/**
 * Making a formatter is slow, and using one is not.
 * @param {Intl.DateTimeFormatOptions} options
 */
function formatter(options) {
  /** @type {Intl.DateTimeFormat | undefined} */
  let made;
  return (/** @type {Date} */ date) => (made ??= new Intl.DateTimeFormat(undefined, options)).format(date);
}

const clock = formatter({ timeStyle: "short" });
const weekday = formatter({ weekday: "short" });
const dayOfYear = formatter({ month: "short", day: "numeric" });
const day = formatter({ dateStyle: "medium" });
const moment = formatter({ dateStyle: "medium", timeStyle: "short" });

/**
 * As short as its distance from today allows.
 * @param {string} time
 */
export function shortTime(time) {
  const [date, now] = [new Date(time), new Date()];
  const days = Math.round(
    (new Date(now).setHours(0, 0, 0, 0) - new Date(time).setHours(0, 0, 0, 0)) / DAY_MILLIS,
  );
  if (days === 0) return clock(date);
  if (days === 1) return "Yesterday";
  if (days > 1 && days < 7) return weekday(date);
  return date.getFullYear() === now.getFullYear() ? dayOfYear(date) : day(date);
}

/** @param {string} time */
export const fullTime = (time) => moment(new Date(time));

/** @param {number} count @param {string} noun */
export const counted = (count, noun) => `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;

/** @param {string[]} names */
export const listed = (names) =>
  names.length < 2 ? names.join("") : `${names.slice(0, -1).join(", ")} and ${names[names.length - 1]}`;

/**
 * The start of a text on one line, without the commonest Markdown signs.
 * @param {string} text
 */
export function excerptOf(text) {
  return text
    .slice(0, 2 * EXCERPT_UNITS)
    .replace(/!\[[^\]\n]*\]\([^)\n]*\)?/g, "")
    .replace(/\[([^\]\n]*)\]\([^)\n]*\)/g, "$1")
    .replace(/(^|\s)(#{1,6}|[-*+] \[[ xX]\])(?= )|^[ \t]*[-*+>] |\*\*|\[\[|\]\]|`/gm, "$1")
    .replace(/\s+/g, " ")
    .trim()
    .slice(0, EXCERPT_UNITS);
}

/**
 * A name for this browser, such as "Android-Chrome".
 * @param {string} userAgent
 */
export function browserName(userAgent) {
  /** @type {(names: Record<string, string>) => string | undefined} */
  const first = (names) => Object.keys(names).find((name) => userAgent.includes(names[name]));
  const system = first({
    Android: "Android",
    iPhone: "iPhone",
    iPad: "iPad",
    Mac: "Macintosh",
    Windows: "Windows",
    Linux: "Linux",
  });
  const browser = first({ Edge: "Edg", Firefox: "Firefox", Chrome: "Chrome", Safari: "Safari" });
  return [system, browser].filter(Boolean).join("-") || "Browser";
}
