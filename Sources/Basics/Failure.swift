/// An error for a person: its message names the cause and the next step, and is safe to print.
package struct Failure: Error, Equatable, CustomStringConvertible {
    package let description: String

    package init(_ description: String) {
        self.description = description
    }
}
