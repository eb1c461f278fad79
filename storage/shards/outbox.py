"""What a shard's file holds beside an ordinary crawl, above all its parcels for other shards."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from crawlrank.storage.bulk import insert_rows
from crawlrank.storage.database import Connection, get_meta, set_meta

Numbered = tuple[int, bytes]

_BYTES_PER_READ = 8_000_000


class Ledger(NamedTuple):
    """For each shard, the number of the last parcel..."""

    sent: list[int]  # put in the outbox for it
    delivered: list[int]  # that it is known to have stored
    received: list[int]  # from it

    def copy(self) -> "Ledger":
        return Ledger(*map(list, self))


def read_ledger(db: Connection) -> Ledger:
    count = get_meta(db, "shard")["count"]
    return Ledger(*get_meta(db, "ledger", [[0] * count for _ in Ledger._fields]))


def write_mail(db: Connection, ledger: Ledger, parcels: Sequence[tuple[int, int, bytes]]) -> None:
    """Add `(shard, number, parcel)` rows to the outbox, and remove those that were delivered."""
    insert_rows(db, "INSERT INTO outbox", parcels)
    db.executemany(
        "DELETE FROM outbox WHERE shard = ? AND number <= ?", enumerate(ledger.delivered)
    )
    set_meta(db, ledger=ledger)


def read_parcels(db: Connection, shard: int, after: int) -> list[Numbered]:
    """The next few."""
    query = "SELECT number, parcel FROM outbox WHERE shard = ? AND number > ? ORDER BY number"
    parcels, size = [], 0
    for number, parcel in (cursor := db.execute(query, (shard, after))):
        parcels.append((number, parcel))
        if (size := size + len(parcel)) > _BYTES_PER_READ:
            break
    cursor.close()
    return parcels


def read_unopened(db: Connection, opened: Mapping[int, int]) -> list[bytes]:
    """`opened` has the number of the last parcel from here that each shard has stored."""
    rows = db.execute("SELECT shard, number, parcel FROM outbox ORDER BY shard, number")
    return [parcel for shard, number, parcel in rows if number > opened.get(shard, 0)]


def write_slow_hosts(db: Connection, delays: Mapping[int, float]) -> None:
    insert_rows(db, "REPLACE INTO slow_hosts", delays.items())


def read_slow_hosts(db: Connection) -> dict[int, float]:
    return dict(db.execute("SELECT host, delay FROM slow_hosts"))


def fold_log_into_file(db: Connection) -> bool:
    """Returns whether the file alone now holds everything."""
    return not db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
