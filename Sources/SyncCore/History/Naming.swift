import Basics
import TextMerge

// How versions and ids are written for people, and read back.

extension Version {
    /// The ids of the heads, joined by `+`.
    package var name: String { heads.map(\.description).joined(separator: "+") }
}

extension ID {
    /// What a person types to name an item of `review`.
    package var reviewName: String { String(description.prefix(12)) }

    /// Whether the id's hexadecimal form starts with these lower-case digits.
    package func hasHexPrefix(_ digits: Bytes) -> Bool {
        digits.count <= 32
            && digits.indices.allSatisfy { index in
                digits[index].hexDigitValue == UInt8((index < 16 ? high : low) >> (60 - index % 16 * 4) & 15)
            }
    }
}

extension Path {
    /// The path as an argument in a suggested command, where it cannot be taken for an option.
    package var commandWord: String { (bytes.first == 0x2D ? Bytes("./") + bytes : bytes).shellWord }
}
