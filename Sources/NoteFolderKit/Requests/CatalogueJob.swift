import Basics
import FolderAPI
import FolderEngine

/// `catalogue`: passes the list of notes and its changes to the client, a slice after each turn.
struct CatalogueJob: Job {
    let catalogue: ID
    var deadline: Int64?

    mutating func advance(in folder: RunningFolder, at now: Now, interim: (any JSONValue) -> Void) throws -> (
        any JSONValue
    )? {
        let (news, hasMore) = try folder.engine.news(forCatalogue: catalogue)
        if let news { interim(news) }
        deadline = hasMore ? 0 : nil
        return nil
    }

    func cancel(in folder: RunningFolder) {
        folder.engine.closeCatalogue(catalogue)
    }
}

extension CatalogueRequest: JobRequest {
    func start(in folder: RunningFolder, at now: Now) -> any Job {
        CatalogueJob(catalogue: folder.engine.openCatalogue())
    }
}
