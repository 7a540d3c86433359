import Basics
import FolderAPI
import FolderEngine
import FolderHistory

/// `open`: passes a note's changes to the client, for as long as both are there.
struct BufferJob: Job {
    let buffer: ID
    let deadline: Int64? = nil

    func advance(in folder: RunningFolder, at now: Now, interim: (any JSONValue) -> Void) throws -> (
        any JSONValue
    )? {
        switch try folder.engine.news(forBuffer: buffer) {
        case .update(let update): interim(update)
        case .gone:
            cancel(in: folder)
            return Nothing()
        case nil: break
        }
        return nil
    }

    func cancel(in folder: RunningFolder) {
        folder.engine.closeBuffer(buffer)
    }
}

extension OpenRequest: JobRequest {
    func start(in folder: RunningFolder, at now: Now) throws -> any Job {
        BufferJob(buffer: try folder.engine.openBuffer(self))
    }
}
