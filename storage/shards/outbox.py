"""What a shard's file holds beside an ordinary crawl, above all its messages for other shards."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from crawlrank.storage.bulk import insert_rows
from crawlrank.storage.database import Connection, get_meta, set_meta

Numbered = tuple[int, bytes]

_BYTES_PER_READ = 8_000_000


class SequenceNumbers(NamedTuple):
    """For each shard, the sequence number of the last message..."""

    sent: list[int]  # put in the outbox for it
    delivered: list[int]  # that it is known to have stored
    received: list[int]  # from it

    def copy(self) -> "SequenceNumbers":
        return SequenceNumbers(*map(list, self))


def read_numbers(db: Connection) -> SequenceNumbers:
    count = get_meta(db, "shard")["count"]
    return SequenceNumbers(*get_meta(db, "ledger", [[0] * count for _ in SequenceNumbers._fields]))


def write_outbox(
    db: Connection, numbers: SequenceNumbers, messages: Sequence[tuple[int, int, bytes]]
) -> None:
    """Add `(shard, number, message)` rows to the outbox, and remove those that were delivered."""
    insert_rows(db, "INSERT INTO outbox", messages)
    db.executemany(
        "DELETE FROM outbox WHERE shard = ? AND number <= ?", enumerate(numbers.delivered)
    )
    set_meta(db, ledger=numbers)


def read_messages(db: Connection, shard: int, after: int) -> list[Numbered]:
    """The next few."""
    query = "SELECT number, parcel FROM outbox WHERE shard = ? AND number > ? ORDER BY number"
    messages, size = [], 0
    for number, message in (cursor := db.execute(query, (shard, after))):
        messages.append((number, message))
        if (size := size + len(message)) > _BYTES_PER_READ:
            break
    cursor.close()
    return messages


def read_unapplied(db: Connection, applied: Mapping[int, int]) -> list[bytes]:
    """`applied` has the number of the last message from here that each shard has stored."""
    rows = db.execute("SELECT shard, number, parcel FROM outbox ORDER BY shard, number")
    return [message for shard, number, message in rows if number > applied.get(shard, 0)]


def write_slow_hosts(db: Connection, delays: Mapping[int, float]) -> None:
    insert_rows(db, "REPLACE INTO slow_hosts", delays.items())


def read_slow_hosts(db: Connection) -> dict[int, float]:
    return dict(db.execute("SELECT host, delay FROM slow_hosts"))


def checkpoint_wal(db: Connection) -> bool:
    """Returns whether the file alone now holds everything."""
    return not db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
