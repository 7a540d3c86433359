import Basics
import FolderAPI
import FolderEngine

/// `search`: reads the notes that have changed since the last one between turns, so that saves pass meanwhile.
struct SearchJob: Job {
    let request: SearchRequest
    let deadline: Int64? = 0

    func advance(in folder: RunningFolder, at now: Now, interim: (any JSONValue) -> Void) throws -> (
        any JSONValue
    )? {
        try folder.engine.prepareSearch() ? nil : folder.engine.perform(request, at: now)
    }
}

extension SearchRequest: JobRequest {
    func start(in folder: RunningFolder, at now: Now) -> any Job {
        SearchJob(request: self)
    }
}
