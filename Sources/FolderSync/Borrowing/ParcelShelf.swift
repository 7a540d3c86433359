import Basics
import NoteStore
import SyncCore

/// The parcels that came with one borrowed file's latest answers. They are sealed, and kept for members that lack them.
struct ParcelShelf {
    private static let mostBytes: Int = 16 << 20

    let store: any PeerStore
    let file: ID

    func add(_ parcel: Bytes, to accord: inout Accord) throws {
        guard !parcel.isEmpty else { return }
        try store.setValue(parcel, for: key(accord.parcelCount))
        accord.parcelCount += 1
    }

    /// Up to `count` of the latest, oldest first, with whether no more can be had.
    func latest(_ count: Int, of accord: Accord) throws -> (parcels: [Bytes], isAll: Bool) {
        let kept = min(accord.parcelCount, Claim.mostParcels)
        var (parcels, size) = ([Bytes](), 0)
        while parcels.count < min(count, kept), size < ParcelShelf.mostBytes {
            let parcel = try store.value(for: key(accord.parcelCount - 1 - parcels.count)) ?? []
            parcels.append(parcel)
            size += parcel.count
        }
        return (parcels.reversed(), parcels.count == kept || size >= ParcelShelf.mostBytes)
    }

    func clear(_ accord: Accord) throws {
        for number in 0..<min(accord.parcelCount, Claim.mostParcels) {
            try store.setValue(nil, for: key(number))
        }
    }

    /// The latest takes the place of the oldest.
    private func key(_ number: Int) -> String { "parcel \(file) \(number % Claim.mostParcels)" }
}
