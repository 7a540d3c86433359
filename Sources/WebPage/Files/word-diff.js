// The difference between two texts, by lines and then by words within the lines that changed.

/** @typedef {{kind: "same" | "removed" | "added" | "skipped", text: string}} Piece */

/**
 * With more changes than this, a stretch is shown as replaced whole. The search takes its square in space.
 */
const MOST_CHANGES = 1000;
/** How much is shown on each side of a change. The lines include that of the change. */
const CONTEXT_UNITS = 120;
const CONTEXT_LINES = 2;
const SHORTEST_SKIPPED_UNITS = 30;

/** Scripts that are written without spaces are compared a character at a time. */
const WORD = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]\p{M}*|[\p{L}\p{N}\p{M}]+|[^]/gu;
const LINE = /[^\n]*\n|[^\n]+/g;

/**
 * The pairs of indices that a longest common subsequence has, by Myers's algorithm. None if that takes too
 * long.
 * @param {string[]} before
 * @param {string[]} after
 * @returns {number[][]}
 */
function matches(before, after) {
  /**
   * For each number of changes, how far into `before` each diagonal gets.
   * @type {Int32Array[]}
   */
  const rounds = [];
  /**
   * Where the run of matches on a diagonal starts.
   * @type {(round: number, index: number) => number[]}
   */
  const origin = (round, index) => {
    if (round === 0) return [0, 0];
    const last = rounds[round - 1];
    const isInsertion = index === 0 || (index < round && last[index - 1] < last[index]);
    return isInsertion ? [last[index], index] : [last[index - 1] + 1, index - 1];
  };
  /** @type {(round: number, index: number) => number[][]} */
  const traced = (round, index) => {
    const pairs = [];
    for (; round >= 0; round -= 1) {
      const [start, from] = origin(round, index);
      for (let x = rounds[round][index] - 1; x >= start; x -= 1) pairs.push([x, x - (2 * index - round)]);
      index = from;
    }
    return pairs.reverse();
  };
  for (let round = 0; round <= MOST_CHANGES; round += 1) {
    rounds.push(new Int32Array(round + 1));
    for (let index = 0; index <= round; index += 1) {
      const diagonal = 2 * index - round;
      let [x] = origin(round, index);
      while (x < before.length && before[x] === after[x - diagonal]) x += 1;
      rounds[round][index] = x;
      if (x >= before.length && x - diagonal >= after.length) return traced(round, index);
    }
  }
  return [];
}

/**
 * @param {string} before
 * @param {string} after
 * @param {RegExp} unit
 * @returns {{removed: string, added: string, same: string}[]} Each change, with the text that follows it.
 */
function changes(before, after, unit) {
  const [ours, theirs] = [before.match(unit) ?? [], after.match(unit) ?? []];
  const found = [];
  let [x, y] = [0, 0];
  for (const [nextX, nextY] of [...matches(ours, theirs), [ours.length, theirs.length]]) {
    if (nextX > x || nextY > y || found.length === 0) {
      found.push({
        removed: ours.slice(x, nextX).join(""),
        added: theirs.slice(y, nextY).join(""),
        same: "",
      });
    }
    found[found.length - 1].same += ours[nextX] ?? "";
    [x, y] = [nextX + 1, nextY + 1];
  }
  return found;
}

/** @param {string} before @param {string} after @returns {Piece[]} */
export function wordDiff(before, after) {
  /** @type {Piece[]} */
  const pieces = [];
  /** @type {(kind: Piece["kind"], text: string) => void} */
  const add = (kind, text) => {
    const last = pieces[pieces.length - 1];
    if (last?.kind === kind) last.text += text;
    else if (text) pieces.push({ kind, text });
  };
  for (const lines of changes(before, after, LINE)) {
    const words = changes(lines.removed, lines.added, WORD);
    for (const [index, { removed, added, same }] of words.entries()) {
      // A phrase that was replaced reads better whole than word by word.
      const next = words[index + 1];
      if (same === " " && removed && added && next) {
        next.removed = `${removed} ${next.removed}`;
        next.added = `${added} ${next.added}`;
        continue;
      }
      add("removed", removed);
      add("added", added);
      add("same", same);
    }
    add("same", lines.same);
  }
  return pieces;
}

/**
 * Leaves out unchanged text that is far from any change.
 * @param {Piece[]} pieces
 * @returns {Piece[]}
 */
export function abridged(pieces) {
  return pieces.flatMap((piece, index) => {
    if (piece.kind !== "same") return [piece];
    const { text } = piece;
    const isLong = text.length > CONTEXT_UNITS;
    const start = isLong ? text.slice(0, CONTEXT_UNITS).replace(/\s\S*$/, "") : text;
    const end = isLong ? text.slice(-CONTEXT_UNITS).replace(/^\S*\s/, "") : text;
    const head = index === 0 ? "" : start.split("\n").slice(0, CONTEXT_LINES).join("\n");
    const tail = index === pieces.length - 1 ? "" : end.split("\n").slice(-CONTEXT_LINES).join("\n");
    if (head.length + tail.length + SHORTEST_SKIPPED_UNITS > text.length) return [piece];
    return [
      { kind: "same", text: head },
      { kind: "skipped", text: "⋯" },
      { kind: "same", text: tail },
    ];
  });
}
