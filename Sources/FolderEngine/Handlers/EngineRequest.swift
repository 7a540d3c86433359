import Basics
import FolderAPI
import FolderHistory
import FolderMirror

/// A request that needs the disk or the links as well as history. Like every handler, it checks everything
/// before it writes anything.
protocol EngineRequest: Request {
    func answer(from parts: Parts) throws -> Reply
}

extension SettleRequest: EngineRequest {
    func answer(from parts: Parts) throws -> Settlement {
        try Settler(history: parts.history, isOnDisk: parts.surroundings.files.isOnDisk).settle(self)
    }
}

extension RewindRequest: EngineRequest {
    func answer(from parts: Parts) throws -> Rewinding {
        var rewinder = Rewinder(
            history: parts.history, isOnDisk: parts.surroundings.files.isOnDisk,
            isAtHand: parts.mirror.attachments.isAtHand)
        return try rewinder.answer(self)
    }
}
