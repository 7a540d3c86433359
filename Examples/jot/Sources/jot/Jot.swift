import Foundation
import NoteFolderKit

/// jot DIR serve HOST:PORT | list | show NOTE | add NOTE LINE | move NOTE PATH | remove NOTE | log NOTE
@main
struct Jot {
    static func main() async {
        let words: [[UInt8]] = (1..<Int(CommandLine.argc)).compactMap { CommandLine.unsafeArgv[$0] }.map {
            Array(Data(bytes: $0, count: strlen($0)))
        }
        guard words.count >= 2 else { fail("Give a notes folder and a command.") }
        do {
            try await run(String(decoding: words[1], as: UTF8.self), Array(words[2...]), in: words[0])
        } catch {
            fail("\(error)")
        }
    }

    static func run(_ command: String, _ words: [[UInt8]], in directory: [UInt8]) async throws {
        let folder = NoteFolder(path: directory)
        switch (command, words.count) {
        case ("serve", 1):
            let options = NoteFolder.Options(
                listen: String(decoding: words[0], as: UTF8.self), discovery: false)
            let running = NoteFolder(path: directory, options: options)
            try await running.start()
            let events = try await running.events()
            try say(Array("Serving.".utf8))
            for try await event in events { try say(Array(event.message.utf8)) }
        case ("list", 0): for note in try await folder.list() { try say(note.path) }
        case ("show", 1): try await FileHandle.standardOutput.write(contentsOf: folder.read(words[0]).content)
        case ("add", 2):
            guard try await folder.list().contains(where: { $0.path == words[0] }) else {
                try await folder.create(words[0], content: words[1] + [0x0A])
                return
            }
            // Whatever is saved between these two calls, here or on another machine, is merged in.
            let note = try await folder.read(words[0])
            // The content is the file's own bytes, in its own encoding.
            guard !note.content.contains(0) else { fail("That note is in UTF-16. Add to it in an editor.") }
            let end: [UInt8] = note.content.contains([0x0D, 0x0A]) ? [0x0D, 0x0A] : [0x0A]
            let gap = note.content.last ?? 0x0A == 0x0A ? [] : end
            try await folder.edit(note, to: note.content + gap + words[1] + end, message: "jot")
        case ("move", 2): try await folder.rename(words[0], to: words[1])
        case ("remove", 1): try await folder.delete(words[0])
        case ("log", 1):
            for save in try await folder.history(of: words[0]) {
                try say(Array("\(Date(timeIntervalSince1970: Double(save.timeSeconds))) ".utf8) + save.author)
            }
        default: fail("The commands are serve, list, show, add, move, remove and log.")
        }
    }

    /// Names come from other machines too, so their control codes are kept from the terminal.
    static func say(_ line: [UInt8]) throws {
        let text = String(decoding: line, as: UTF8.self).components(separatedBy: .controlCharacters)
        try FileHandle.standardOutput.write(contentsOf: Array((text.joined(separator: "?") + "\n").utf8))
    }

    static func fail(_ message: String) -> Never {
        try? FileHandle.standardError.write(contentsOf: Array("jot: \(message)\n".utf8))
        exit(1)
    }
}
