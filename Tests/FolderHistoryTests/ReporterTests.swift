import Basics
import Testing

@testable import FolderHistory

@Suite struct ReporterTests {
    @Test func manySmallProblemsHideNoGraveOne() {
        let reporter = Reporter()
        for number in 0..<1500 { reporter.raise(.writing, at: Path(Bytes("n\(number)")), "refused") }
        reporter.raise(.space, "nearly full")
        reporter.raise(.writing, at: "z", "no space", isGrave: true)
        let (told, standing) = (reporter.takeEvents().map(\.message), reporter.problems.map(\.message))
        #expect(told.count == 1002 && told.suffix(2) == ["nearly full", "no space"])
        #expect(standing.count == 1003 && standing.prefix(2) == ["nearly full", "no space"])
        #expect(standing.last?.contains("500 more problems") == true)
    }

    @Test func aProblemThatAScanFindsAgainIsNoNews() {
        let reporter = Reporter()
        let counts = (0..<2).map { _ in
            reporter.clear(.listing, beneath: .root)
            reporter.raise(.listing, at: "d", "closed")
            return reporter.takeEvents().count
        }
        #expect(counts == [1, 0] && reporter.problems.map(\.message) == ["closed"])
    }
}
