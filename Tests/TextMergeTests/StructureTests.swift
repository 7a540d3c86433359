import Basics
import Testing

@testable import TextMerge

/// A table with its bars lined up. Each row is given as cells between commas.
private func table(_ rows: String...) -> String {
    var cells = rows.map { $0.split(separator: ",", omittingEmptySubsequences: false).map(String.init) }
    let widths = cells[0].indices.map { column in max(3, cells.map { $0[column].count }.max()!) }
    cells.insert(widths.map { String(repeating: "-", count: $0) }, at: 1)
    return cells.map { row in
        "| "
            + zip(row, widths).map { $0 + String(repeating: " ", count: $1 - $0.count) }.joined(
                separator: " | ") + " |\n"
    }.joined()
}

private func numbered(_ items: String) -> String {
    items.split(separator: ",").enumerated().map { "\($0 + 1). \($1)\n" }.joined()
}

private func note(_ matter: String, _ body: String = "Sow beans.\n") -> String {
    "---\n\(matter)---\n\(body)"
}

private func drawing(_ shapes: String...) -> String {
    "{\n \"shapes\": [\n"
        + shapes.map { "  {\n   \"id\": \"\($0)\",\n   \"locked\": false\n  }" }.joined(separator: ",\n")
        + "\n ]\n}\n"
}

struct StructureTests {
    static let tables: [Meeting] = [
        Meeting(
            "two empty cells", table("Day,Tea,Jam", "Mon,,"), table("Day,Tea,Jam", "Mon,yes,"),
            table("Day,Tea,Jam", "Mon,,yes"), gives: table("Day,Tea,Jam", "Mon,yes,yes")),
        Meeting(
            "padded on both sides", table("Item,Bag", "Tent,red", "Map,blue"),
            table("Item,Bag", "Tent and pegs,red", "Map,blue"),
            table("Item,Bag", "Tent,red", "Map of the coast,blue"),
            gives: table("Item,Bag", "Tent and pegs,red", "Map of the coast,blue")),
        Meeting(
            "padded, and a row deleted", table("Item,Bag", "Tent,red", "Map,tan"),
            table("Item,Bag", "Tent and pegs,red", "Map,tan"),
            table("Item,Bag", "Tent,red"), gives: table("Item,Bag", "Tent and pegs,red")),
        Meeting(
            "rows added on both sides", table("A,B", "x,1"), table("A,B", "x,1", "longer,2"),
            table("A,B", "x,1", "z,three"),
            gives: table("A,B", "x,1", "longer,2", "z,three"), table("A,B", "x,1", "z,three", "longer,2")),
        Meeting(
            "neighbouring numbers", table("N,A,B", "x,1,2"), table("N,A,B", "x,3,2"), table("N,A,B", "x,1,4"),
            gives: table("N,A,B", "x,3,4")),
        Meeting(
            "a column and a row", table("A,B", "x,1"), table("A,Mid,B", "x,m,1"), table("A,B", "x,2", "y,3"),
            gives: table("A,Mid,B", "x,m,2", "y,,3")),
        Meeting(
            "a column removed and a cell edited", table("A,B,C", "x,1,p"), table("A,C", "x,p"),
            table("A,B,C", "x,1,q"), gives: table("A,C", "x,q")),
        Meeting(
            "rows sorted and a cell edited", table("A,B", "c,1", "a,2", "b,3"),
            table("A,B", "a,2", "b,3", "c,1"), table("A,B", "c,100000", "a,2", "b,3"),
            gives: table("A,B", "a,2", "b,3", "c,100000")),
        Meeting(
            "one cell two ways", table("Day,Tea", "Mon,"), table("Day,Tea", "Mon,yes"),
            table("Day,Tea", "Mon,no"), gives: table("Day,Tea", "Mon,no", "Mon,yes"), listed: .overlap),
        Meeting(
            "no padding", "a|b\n-|-\n1|2\n", "a|b\n-|-\n100|2\n", "a|b\n-|-\n1|x\\|y\n",
            gives: "a|b\n-|-\n100|x\\|y\n"),
        Meeting(
            "bars that are no table", "ls | wc\ncat | less\n", "ls -l | wc\ncat | less\n",
            "ls | wc\ncat  |  less\n", gives: "ls -l | wc\ncat  |  less\n"),
    ]

    static let lists: [Meeting] = [
        Meeting(
            "renumbered on both sides", numbered("Boil water,Add pasta,Drain it,Serve hot"),
            numbered("Find a pot,Boil water,Add pasta,Drain it,Serve hot"),
            numbered("Boil water,Add pasta,Serve hot"),
            gives: numbered("Find a pot,Boil water,Add pasta,Serve hot")),
        Meeting(
            "two last items", numbered("a,b"), numbered("a,b,c"), numbered("a,b,d"),
            gives: numbered("a,b,c,d"), numbered("a,b,d,c")),
        Meeting(
            "two first items", numbered("a,b"), numbered("c,a,b"), numbered("d,a,b"),
            gives: numbered("c,d,a,b"), numbered("d,c,a,b")),
        Meeting(
            "the first two deleted", numbered("a,b,c,d"), numbered("b,c,d"), numbered("a,c,d"),
            gives: numbered("c,d")),
        Meeting(
            "renumbered and reworded", numbered("boil it,serve it"), numbered("wash,boil it,serve it"),
            numbered("cook it,serve it"), gives: numbered("wash,cook it,serve it")),
        Meeting(
            "reordered and added to", numbered("a,b,c"), numbered("c,a,b"), numbered("a,x,b,c"),
            gives: numbered("c,a,x,b")),
        Meeting(
            "past nine", numbered("a,b,c,d,e,f,g,h"), numbered("x,a,b,c,d,e,f,g,h"),
            numbered("a,b,c,d,e,f,g,h,y"), gives: numbered("x,a,b,c,d,e,f,g,h,y")),
        Meeting(
            "nested lists, and a second list", "1. a\n   1. p\n2. b\n\n1. z\n",
            "1. x\n2. a\n   1. p\n   2. q\n3. b\n\n1. z\n", "1. a\n   1. o\n   2. p\n2. b\n3. y\n\n1. z\n",
            gives: "1. x\n2. a\n   1. o\n   2. p\n   3. q\n3. b\n4. y\n\n1. z\n"),
        Meeting(
            "all ones", "1. a\n1. b\n", "1. x\n1. a\n1. b\n", "1. a\n1. b\n1. y\n",
            gives: "1. x\n1. a\n1. b\n1. y\n"),
        Meeting(
            "versions of an item share its number", numbered("on Monday,b"), numbered("x,on Friday,b"),
            numbered("on Sunday,b"),
            gives: "1. x\n2. on Sunday\n2. on Friday\n3. b\n", listed: .overlap),
    ]

    static let frontMatter: [Meeting] = [
        Meeting(
            "stamped on both sides", note("modified: 2026-03-01T09:00\n", "Sow beans.\n\nPrune roses.\n"),
            note("modified: 2026-03-02T10:15\n", "Sow peas.\n\nPrune roses.\n"),
            note("modified: 2026-03-03T18:40\n", "Sow beans.\n\nPrune vines.\n"),
            gives: note("modified: 2026-03-03T18:40\n", "Sow peas.\n\nPrune vines.\n")),
        Meeting(
            "stamped in two zones", note("at: 2026-03-01\n"), note("at: \"2026-03-02T01:00:00+09:00\"\n"),
            note("at: 2026-03-01 20:00:00Z\n"), gives: note("at: 2026-03-01 20:00:00Z\n")),
        Meeting(
            "added on both sides", "Sow beans.\n", note("tags: garden\n"), note("status: open\n"),
            gives: note("tags: garden\nstatus: open\n"), note("status: open\ntags: garden\n")),
        Meeting(
            "added above a new first line", "Sow beans.\n", note("a: 1\n"), "Title\nSow beans.\n",
            gives: note("a: 1\n", "Title\nSow beans.\n")),
        Meeting(
            "lists in brackets", note("tags: [a, b]\n"), note("tags: [a, b, c]\n"), note("tags: [d, b, c]\n"),
            gives: note("tags: [d, b, c]\n")),
        Meeting(
            "lists on lines", note("tags:\n  - a\nx: 1\n"), note("tags:\n  - a\n  - b\n  - same\nx: 1\n"),
            note("tags:\n  - same\n  - a\nx: 2\n"),
            gives: note("tags:\n  - same\n  - a\n  - b\nx: 2\n")),
        Meeting(
            "a list restyled", note("tags: [a]\n"), note("tags:\n  - z\n  - a\n"),
            note("tags: [a, \"b, c\"]\n"), gives: note("tags:\n  - z\n  - a\n  - \"b, c\"\n")),
        Meeting(
            "two lone tags", note("x: 1\n"), note("x: 1\ntags: a\n"), note("tags: b\nx: 1\n"),
            gives: note("tags: [a, b]\nx: 1\n"), note("tags: [b, a]\nx: 1\n")),
        Meeting(
            "one key in two places", note("x: 1\n"), note("x: 1\ny: 2\n"), note("y: 2\nx: 1\n"),
            gives: note("y: 2\nx: 1\n")),
        Meeting(
            "keys sorted and one edited", note("b: 1\na: 2\n"), note("a: 2\nb: 1\n"), note("b: 3\na: 2\n"),
            gives: note("a: 2\nb: 3\n")),
        Meeting(
            "two values", note("status: open\n"), note("status: done\n"), note("status: held\n"),
            gives: note("status: done\nstatus: held\n"), listed: .frontMatterValue),
        Meeting(
            "two first values", note("status:\n"), note("status: done\n"), note("status: held\n"),
            gives: note("status: done\nstatus: held\n"), listed: .frontMatterValue),
        Meeting(
            "a key deleted and edited", note("a: 1\nb: x y\n"), note("a: 1\n"), note("a: 1\nb: x z\n"),
            gives: note("a: 1\nb: x z\n"), listed: .editInDeletedPassage),
        Meeting(
            "rules that are no front matter", "---\nsome prose\n---\n", "---\nmore prose\n---\n",
            "---\nsome prose\n---\nend\n", gives: "---\nmore prose\n---\nend\n"),
    ]

    static let json: [Meeting] = [
        Meeting(
            "two shapes", drawing("box"), drawing("box", "ring"), drawing("box", "star"),
            gives: drawing("box", "ring", "star"), drawing("box", "star", "ring")),
        Meeting(
            "the last deleted and one added", drawing("box", "ring"), drawing("box"),
            drawing("box", "ring", "star"), gives: drawing("box", "star")),
        Meeting("all deleted between them", "[1, 2]", "[1]", "[2]", gives: "[]"),
        Meeting(
            "one line", #"{"a":1,"b":2}"#, #"{"a":3,"b":2}"#, #"{"a":1,"b":4,"c":5}"#,
            gives: #"{"a":3,"b":4,"c":5}"#),
        Meeting(
            "two first members", #"{"a": 1}"#, #"{"b": 2, "a": 1}"#, #"{"c": 3, "a": 1}"#,
            gives: #"{"b": 2, "c": 3, "a": 1}"#, #"{"c": 3, "b": 2, "a": 1}"#),
        Meeting(
            "an empty object filled twice", "{}\n", "{\n  \"a\": 1\n}\n", "{\n  \"b\": 2\n}\n",
            gives: "{\n  \"a\": 1,\n  \"b\": 2\n}\n", "{\n  \"b\": 2,\n  \"a\": 1\n}\n"),
        Meeting(
            "elements reordered and edited", #"[{"id":1,"x":0},{"id":2,"x":0}]"#,
            #"[{"id":2,"x":0},{"id":1,"x":7}]"#, #"[{"id":1,"x":0,"y":1},{"id":2,"x":9}]"#,
            gives: #"[{"id":2,"x":9},{"id":1,"x":7,"y":1}]"#),
        Meeting(
            "elements without ids", #"[{"a":1,"b":2}]"#, #"[0,{"a":5,"b":2}]"#, #"[{"a":1,"b":6}]"#,
            gives: #"[0,{"a":5,"b":6}]"#),
        Meeting(
            "one name added twice", #"{"z":0}"#, #"{"o":{"a":1},"z":0}"#, #"{"z":0,"o":{"a":1,"b":2}}"#,
            gives: #"{"o":{"a":1,"b":2},"z":0}"#),
        Meeting(
            "two values", #"{"x":1,"y":1}"#, #"{"x":2,"y":9}"#, #"{"x":3,"y":8}"#, gives: #"{"x":3,"y":8}"#,
            listed: .jsonValue, .jsonValue),
        Meeting(
            "deleted and edited", #"{"a":[1],"b":2}"#, #"{"b":2}"#, #"{"a":[1,5],"b":2}"#,
            gives: #"{"a":[1,5],"b":2}"#, listed: .editInDeletedPassage),
        Meeting(
            "broken on one side", "{\n\"a\": 1,\n\"b\": 2\n}\n", "{\n\"a\": 5,\n\"b\": 2\n}\n",
            "{\n\"a\": 1,\n\"b\": 2,\n}\n", gives: "{\n\"a\": 5,\n\"b\": 2,\n}\n"),
    ]

    @Test(arguments: tables + lists + frontMatter + json) func holdsWhicheverIDIsLower(meeting: Meeting)
        throws
    {
        try meeting.check()
    }

    @Test(arguments: 0..<100) func crossingEditsLoseNothingAndKeepJSONValid(seed: Int) throws {
        #expect(try StructuredHistory.faults(seed: seed) == [])
    }

    @Test func jsonNestedTooDeeplyMergesAsLines() throws {
        func nested(_ first: Int, _ last: Int) -> String {
            String(repeating: "[", count: 5000) + "\n\(first),\n0,\n\(last)\n"
                + String(repeating: "]", count: 5000)
        }
        #expect(try merged2(nested(1, 2), [nested(3, 2), nested(1, 4)]).text == nested(3, 4))
    }

    @Test func aDeepOutlineMerges() throws {
        let lines = (0..<1200).map { String(repeating: " ", count: $0) + "- item\($0)\n" }
        let edited = lines.dropLast().joined() + lines.last!.replacing("\n", with: " more\n")
        #expect(try merged2(lines.joined(), ["", edited]).text.words.suffix(2) == ["item1199", "more"])
    }
}
