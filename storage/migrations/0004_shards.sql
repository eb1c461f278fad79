-- A crawl that is shared among machines. In any other database these tables stay empty.

-- In the database that the user names

CREATE TABLE shards (
    shard INTEGER PRIMARY KEY,
    node TEXT NOT NULL,  -- the address of the machine that last had the file
    file TEXT NOT NULL
);

CREATE TABLE top_scores (
    ranking TEXT NOT NULL,   -- pagerank, authority, hub, opic or topic
    topic INTEGER NOT NULL,  -- 0 for none
    place INTEGER NOT NULL,
    url TEXT NOT NULL,
    score REAL,
    details TEXT NOT NULL,   -- the row that `top` lists, as JSON
    PRIMARY KEY (ranking, topic, place)
);

-- In a shard, `copies.original` and `folds.node` are negative where they name another shard's
-- page: minus (its id there * the number of shards + that shard).

CREATE TABLE outbox (
    shard INTEGER NOT NULL,
    number INTEGER NOT NULL,  -- counts from 1 for each shard
    parcel BLOB NOT NULL,
    PRIMARY KEY (shard, number)
);

-- Hosts that wanted more time between requests than --delay.
CREATE TABLE slow_hosts (host INTEGER PRIMARY KEY, delay REAL NOT NULL);
