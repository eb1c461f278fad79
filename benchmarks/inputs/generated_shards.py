"""Shards filled with a made-up graph, as far as `rank` reads them. Crawling it would take long."""

from pathlib import Path

import numpy as np

from crawlrank.analysis.duplicates import minhash
from crawlrank.cluster.partition import Part
from crawlrank.cluster.shard import create_file
from crawlrank.storage.bulk import insert_columns, insert_rows
from crawlrank.storage.codes import NO_DEPTH, LinkFlag, State
from crawlrank.storage.crawl.links import pack_links
from crawlrank.storage.database import connect, transaction
from crawlrank.storage.shards.catalog import Location, record_shards

_HOST_PAGES = 200


def generate(path, address, node, *, shards, pages, links, off_host, skew):
    """A link to another host goes to its page number `pages * uniform ** skew`."""
    chance = np.random.default_rng(0)
    origins = [f"http://host{number}.test" for number in range(pages // _HOST_PAGES)]
    away = round(links * off_host)
    files = [f"{path}-shards/made-{number}.db" for number in range(shards)]
    for number, file in enumerate(files):
        part = Part(number, shards)
        own = np.flatnonzero(np.repeat([part.owns(origin) for origin in origins], _HOST_PAGES))
        hosts = np.repeat(own[:, None] // _HOST_PAGES, links, axis=1)
        hosts[:, :away] = chance.integers(len(origins), size=(len(own), away))
        places = chance.random(hosts.shape)
        places[:, :away] **= skew
        targets = hosts * _HOST_PAGES + (places * _HOST_PAGES).astype(int)
        create_file(file, "made", part)
        with connect(Path(file), sharded=True) as db, transaction(db):
            _fill(db, origins, own, targets, chance)
    with connect(path, create=True) as db:
        record_shards(db, "made", address, [Location(node, file) for file in files])


def _fill(db, origins, own, targets, chance):
    known = np.concatenate([own, np.setdiff1d(targets, own)])
    ids = np.zeros(len(origins) * _HOST_PAGES, np.int32)
    ids[known] = rows = np.arange(1, len(known) + 1)
    urls = [f"{origins[page // _HOST_PAGES]}/{page}" for page in known.tolist()]
    states = np.where(rows <= len(own), State.FETCHED, State.ELSEWHERE)
    signatures = [chance.bytes(4 * minhash.LENGTH) for _ in own]
    insert_rows(db, "INSERT INTO hosts (id, origin)", enumerate(origins, 1))
    insert_columns(db, "INSERT INTO urls", rows, urls, known // _HOST_PAGES + 1)
    insert_columns(db, "INSERT INTO frontier", rows, states, row=f"(?, ?, 0, 0, {NO_DEPTH}, 0, 0)")
    insert_columns(db, "INSERT INTO fetches (id, status)", ids[own], row="(?, 200)")
    insert_columns(db, "INSERT INTO signatures", ids[own], signatures)
    insert_rows(db, "INSERT INTO seeds", [(1, True)] * (len(own) > 0))
    flags = np.full(targets.size, LinkFlag.FOLLOWED)
    pack_links(db, np.repeat(ids[own], targets.shape[1]), ids[targets.ravel()], flags)
