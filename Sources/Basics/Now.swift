/// One reading of both clocks, handed to logic so that it reads none itself.
package struct Now: Equatable, Sendable {
    /// Never goes back, and counts time spent asleep. All delays and deadlines use it.
    package var uptimeMillis: Int64
    /// Since 1970, and possibly wrong. It labels versions and decides nothing about text.
    package var wallMillis: Int64

    package init(uptimeMillis: Int64, wallMillis: Int64) {
        self.uptimeMillis = uptimeMillis
        self.wallMillis = wallMillis
    }
}
