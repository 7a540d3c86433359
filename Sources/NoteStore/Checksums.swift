import CSQLite
import CSodium

/// Two SQL functions that guard rows against flipped bits, which SQLite itself does not notice.
///
/// `seal(values...)` is a checksum of its arguments. `verified(checksum, values...)` is true, or else fails
/// the statement as damage. `Schema` builds views on the second, through which rows are read.
enum Checksums {
    /// Returns SQLite's result code.
    static func register(on connection: OpaquePointer?) -> Int32 {
        let flags = SQLITE_UTF8 | SQLITE_DETERMINISTIC
        let result = sqlite3_create_function(
            connection, "seal", -1, flags, nil,
            { call, count, values in
                sqlite3_result_int64(call, checksum(of: .init(start: values, count: Int(count))))
            }, nil, nil)
        guard result == SQLITE_OK else { return result }
        return sqlite3_create_function(
            connection, "verified", -1, flags, nil,
            { call, count, values in
                if let values, count > 0,
                    sqlite3_value_int64(values[0])
                        == checksum(of: .init(start: values + 1, count: Int(count) - 1))
                {
                    sqlite3_result_int(call, 1)
                } else {
                    sqlite3_result_error(call, "a row does not match its checksum", -1)
                }
            }, nil, nil)
    }
}

/// SipHash-2-4 of each value, keyed with the hash so far and the value's type. 32 bits of the last are kept.
private func checksum(of values: UnsafeBufferPointer<OpaquePointer?>) -> Int64 {
    var hash: UInt64 = 0
    for value in values {
        let type = sqlite3_value_type(value)
        let key = (hash, UInt64(type).littleEndian)
        func add(_ bytes: UnsafeRawBufferPointer) {
            withUnsafeBytes(of: key) { key in
                withUnsafeMutableBytes(of: &hash) { output in
                    let keyStart = key.baseAddress!.assumingMemoryBound(to: UInt8.self)
                    _ = crypto_shorthash(
                        output.baseAddress!.assumingMemoryBound(to: UInt8.self),
                        bytes.baseAddress?.assumingMemoryBound(to: UInt8.self) ?? keyStart,
                        UInt64(bytes.count), keyStart)
                }
            }
        }
        if type == SQLITE_INTEGER {
            withUnsafeBytes(of: sqlite3_value_int64(value).littleEndian, add)
        } else {
            let start = sqlite3_value_blob(value)
            add(
                UnsafeRawBufferPointer(
                    start: start, count: start == nil ? 0 : Int(sqlite3_value_bytes(value))))
        }
    }
    return Int64(Int32(truncatingIfNeeded: UInt64(littleEndian: hash)))
}
