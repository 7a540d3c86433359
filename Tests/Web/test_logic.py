"""The modules that have no DOM, run in the browser against plain models on seeded random input."""

import pytest

TOOLS = """
    let seed = 1;
    const below = (count) => (seed = (seed * 48271) % 2147483647) % count;
    const word = (most, signs = ["a", "b", " ", "\\n", "é", "😀", "😁"]) =>
        Array.from({ length: below(most + 1) }, () => signs[below(signs.length)]).join("");
    const change = (text, insert = word(3)) => {
        const signs = [...text], from = below(signs.length + 1);
        const offset = (count) => signs.slice(0, count).join("").length;
        return { start: offset(from), end: offset(from + below(3)), text: insert };
    };
    const same = (got, wanted) => {
        const [one, other] = [JSON.stringify(got), JSON.stringify(wanted)];
        if (one !== other) throw new Error(`${one} is not ${other}`);
    };
    const { applied, difference, splicesOf } = await import("/text.js");
"""


@pytest.fixture
def run(start, visit):
    page = visit(start()).page
    return lambda body: page.evaluate(f"async () => {{ {TOOLS} {body} }}")


def test_a_trail_leads_to_the_text_by_scalar_positions(run):
    run("""
        const { Draft } = await import("/draft.js");
        const follow = (text, delta) => {
            const signs = [...text], lines = text.split("\\n").map((line) => [...line].length + 1);
            const index = ({ line, character }) => lines.slice(0, line).reduce((a, b) => a + b, character);
            for (const { range: { start, end }, replacement } of [...delta].reverse()) {
                signs.splice(index(start), index(end) - index(start), replacement);
            }
            return signs.join("");
        };
        for (let round = 0; round < 3000; round += 1) {
            let known = word(20), text = known;
            const draft = new Draft({ plan: null, on: "v", trail: [], back: [], text });
            for (let step = 0; step < 12; step += 1) {
                const next = applied(text, [change(text)]);
                const splice = difference(text, next, below(next.length + 1));
                if (splice) draft.type(splice);
                same(draft.state.text, text = next);
                if (below(4) > 0) continue;
                const { delta } = draft.takeEdit();
                same(applied(known, splicesOf(known, delta)), text);
                same(known = follow(known, delta), text);
            }
        }
        same(difference("helo", "hello", 3), { start: 2, end: 2, text: "l" });
    """)


def test_undo_takes_back_only_own_typing(run):
    run("""
        const { UndoHistory } = await import("/undo.js");
        for (let round = 0; round < 3000; round += 1) {
            const history = new UndoHistory(), first = word(20), isAlone = round % 2;
            let text = first;
            for (let step = 0; step < 10; step += 1) {
                const isTheirs = !isAlone && below(3) === 0;
                const splice = isTheirs ? change(text, "X") : change(text);
                if (isTheirs) history.follow([splice]);
                else if (text.slice(splice.start, splice.end).includes("X")) continue;
                else history.typed(text, splice, round * 1e6 + step * 700 * below(3));
                text = applied(text, [splice]);
            }
            const last = text, theirs = () => text.split("X").length, count = theirs();
            for (let splice; (splice = history.take("undo", text)); ) text = applied(text, [splice]);
            same([theirs(), text.isWellFormed()], [count, true]);
            if (isAlone) same(text, first);
            for (let splice; (splice = history.take("redo", text)); ) text = applied(text, [splice]);
            same(text, last);
        }
    """)


def test_word_differences_give_both_texts(run):
    run("""
        const { abridged, wordDiff } = await import("/word-diff.js");
        const side = (pieces, without) =>
            pieces.filter(({ kind }) => kind !== without).map(({ text }) => text).join("");
        for (let round = 0; round < 3000; round += 1) {
            const size = round < 3 ? 20000 : 30, before = word(size), after = word(size);
            const pieces = wordDiff(before, after);
            same([side(pieces, "added"), side(pieces, "removed")], [before, after]);
        }
        same(wordDiff("take the night train home", "take the early bus home").map(({ text }) => text),
            ["take the ", "night train", "early bus", " home"]);
        const lines = "A line.\\n".repeat(50);
        same(abridged(wordDiff(`${lines}Go home.\\n${lines}`, `${lines}Go out.\\n${lines}`))
            .map(({ text }) => text).join(""), "⋯A line.\\nGo homeout.\\nA line.⋯");
    """)
