import Basics

extension Store {
    private static let entriesPerMigrationStep: Int = 1024

    /// Brings a store of format 1 up to date. It is one transaction, so a crash leaves one format or the other.
    func migrate() throws {
        try begin()
        for statement in Schema.additions { try migrationStep { try database.runScript(statement) } }
        // Writing an entry afresh works its search columns out from its state.
        let numbers = try database.rows("SELECT number FROM entries") { $0.integer(0) }
        for start in stride(from: 0, to: numbers.count, by: Store.entriesPerMigrationStep) {
            try migrationStep {
                for number in numbers[start...].prefix(Store.entriesPerMigrationStep) {
                    guard let entry = try entry(number) else { continue }
                    entry.storedKeys = nil
                    try save(entry)
                }
                try writeEntries()
            }
        }
        try sealRows()
        try migrationStep { try database.runScript("PRAGMA user_version = \(Store.format)") }
        try commit()
    }

    /// Gives every row the checksum of what it holds now. The caller commits.
    package func sealRows() throws {
        try begin()
        for statement in Schema.sealing { try migrationStep { try database.runScript(statement) } }
    }

    private func migrationStep(_ step: () throws -> Void) throws {
        try intercept(.migration)
        try step()
    }
}
