-- The views at the end, and `runs`, are the public interface. The other tables may change.

CREATE TABLE meta (key TEXT PRIMARY KEY, value NOT NULL) WITHOUT ROWID;
INSERT INTO meta VALUES ('generation', 0), ('revision', 0), ('opic_total', 0);

CREATE TABLE runs (
    id INTEGER PRIMARY KEY,
    kind TEXT NOT NULL,
    started_at TEXT NOT NULL,
    finished_at TEXT,
    outcome TEXT,
    settings TEXT NOT NULL,
    counts TEXT,
    iterations INTEGER,
    residual REAL
);

-- What is known

CREATE TABLE hosts (
    id INTEGER PRIMARY KEY,
    origin TEXT NOT NULL,
    not_before REAL,
    note TEXT,  -- why its queue was left for a later run
    host TEXT AS (substr(origin, instr(origin, '://') + 3))
);
CREATE TABLE urls (id INTEGER PRIMARY KEY, url TEXT NOT NULL UNIQUE, host INTEGER NOT NULL);
CREATE TABLE seeds (page INTEGER PRIMARY KEY, given INTEGER NOT NULL);

-- Kept narrow, because every commit rewrites the cash of many pages.
CREATE TABLE frontier (
    id INTEGER PRIMARY KEY,
    state INTEGER NOT NULL,
    flags INTEGER NOT NULL,
    hops INTEGER NOT NULL,
    depth INTEGER NOT NULL,
    cash INTEGER NOT NULL,
    history INTEGER NOT NULL
);

CREATE TABLE cash_journal (id INTEGER PRIMARY KEY, balances BLOB NOT NULL);

CREATE TABLE states (code INTEGER PRIMARY KEY, state TEXT NOT NULL, reason TEXT);
INSERT INTO states VALUES
    (1, 'queued', NULL),
    (2, 'fetched', NULL),
    (3, 'failed', NULL),
    (4, 'fetched', NULL),
    (5, 'queued', NULL),
    (6, 'fetched', NULL),
    (7, 'failed', NULL),
    (10, 'skipped', 'out of scope'),
    (11, 'skipped', 'excluded by --include or --exclude'),
    (12, 'skipped', 'only nofollow links lead here'),
    (13, 'skipped', 'beyond --max-depth'),
    (14, 'skipped', 'URL too long'),
    (15, 'skipped', 'too many redirects'),
    (16, 'skipped', 'trap: its URL family brings no new content'),
    (17, 'skipped', 'has a tracking, session or dropped parameter'),
    (20, 'skipped', 'disallowed by robots.txt'),
    (21, 'skipped', 'private address (see --allow-private)'),
    (22, 'skipped', 'beyond --max-pages-per-host'),
    (23, 'skipped', 'not in the imported archive');

CREATE TABLE sitemaps (
    url TEXT PRIMARY KEY,
    nesting INTEGER NOT NULL,
    listed INTEGER,  -- NULL while it is still to be read
    problem TEXT
) WITHOUT ROWID;

CREATE TABLE traps (
    family TEXT PRIMARY KEY,
    staleness INTEGER NOT NULL,
    skipped INTEGER NOT NULL
) WITHOUT ROWID;

-- What was fetched

CREATE TABLE fetches (
    id INTEGER PRIMARY KEY,
    status INTEGER,
    reason TEXT,
    content_type TEXT,
    fetch_order INTEGER,
    fetched_at TEXT,
    redirect_to INTEGER,
    canonical INTEGER,
    noindex INTEGER,
    etag TEXT,
    last_modified TEXT,
    digest INTEGER,
    login_form INTEGER,
    lang TEXT,
    title TEXT,
    h1 TEXT,
    description TEXT
);

CREATE TABLE texts (id INTEGER PRIMARY KEY, text TEXT NOT NULL);

CREATE TABLE edges (
    source INTEGER NOT NULL,
    target INTEGER NOT NULL,
    flags INTEGER NOT NULL,  -- 1: followed, 2: in content, 4: from an edge list
    weight REAL,             -- from a weighted edge list
    anchor TEXT,
    PRIMARY KEY (source, target)
) WITHOUT ROWID;
CREATE INDEX inlinks ON edges (target);

-- The same links, packed for ranking.
CREATE TABLE outlinks (id INTEGER PRIMARY KEY, links BLOB NOT NULL, weights BLOB);

CREATE TABLE bad_hrefs (
    source INTEGER NOT NULL,
    href TEXT NOT NULL,
    reason TEXT NOT NULL,
    PRIMARY KEY (source, href)
) WITHOUT ROWID;

CREATE TABLE hreflangs (
    source INTEGER NOT NULL,
    lang TEXT NOT NULL,
    target INTEGER NOT NULL,
    PRIMARY KEY (source, lang, target)
) WITHOUT ROWID;

CREATE TABLE page_changes (
    run INTEGER NOT NULL,
    page INTEGER NOT NULL,
    change TEXT NOT NULL,
    old_status INTEGER,
    new_status INTEGER,
    PRIMARY KEY (run, page)
) WITHOUT ROWID;

-- Near-duplicates

CREATE TABLE signatures (id INTEGER PRIMARY KEY, signature BLOB NOT NULL);
CREATE TABLE bands (key INTEGER, page INTEGER, PRIMARY KEY (key, page)) WITHOUT ROWID;
CREATE TABLE copies (id INTEGER PRIMARY KEY, original INTEGER NOT NULL, similarity REAL NOT NULL);

-- Ranking. A job writes a new generation of rows, and then points `meta` at it.

CREATE TABLE topics (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE COLLATE NOCASE);
CREATE TABLE topic_pages (topic INTEGER, page INTEGER, PRIMARY KEY (topic, page)) WITHOUT ROWID;
CREATE TABLE topic_globs (topic INTEGER, glob TEXT, PRIMARY KEY (topic, glob)) WITHOUT ROWID;

CREATE TABLE ranks (
    generation INTEGER NOT NULL,
    page INTEGER NOT NULL,
    pagerank REAL NOT NULL,
    link_score REAL NOT NULL,
    hub REAL,
    authority REAL,
    inlinks INTEGER NOT NULL,
    outlinks INTEGER NOT NULL,
    PRIMARY KEY (generation, page)
) WITHOUT ROWID;

-- The node that each page stands for. A ranked page stands for itself.
CREATE TABLE folds (
    generation INTEGER NOT NULL,
    page INTEGER NOT NULL,
    node INTEGER NOT NULL,
    gives_outlinks INTEGER NOT NULL,
    PRIMARY KEY (generation, page)
) WITHOUT ROWID;

CREATE INDEX folds_by_node ON folds (generation, node, gives_outlinks);

CREATE TABLE topic_ranks (
    generation INTEGER NOT NULL,
    topic INTEGER NOT NULL,
    page INTEGER NOT NULL,
    score REAL NOT NULL,
    PRIMARY KEY (generation, topic, page)
) WITHOUT ROWID;

CREATE TABLE reverse_ranks (
    generation INTEGER NOT NULL,
    page INTEGER NOT NULL,
    score REAL NOT NULL,
    PRIMARY KEY (generation, page)
) WITHOUT ROWID;

CREATE TABLE host_ranks (
    generation INTEGER NOT NULL,
    host INTEGER NOT NULL,
    score REAL NOT NULL,
    pages INTEGER NOT NULL,
    inlinks INTEGER NOT NULL,
    outlinks INTEGER NOT NULL,
    PRIMARY KEY (generation, host)
) WITHOUT ROWID;

-- Left to guess, the planner takes a generation for a handful of rows and picks quadratic joins.
ANALYZE sqlite_master;
INSERT INTO sqlite_stat1 VALUES
    ('ranks', 'ranks', '1000000 1000000 1'),
    ('folds', 'folds', '1000000 1000000 1'),
    ('folds', 'folds_by_node', '1000000 1000000 1 1'),
    ('topic_ranks', 'topic_ranks', '4000000 4000000 1000000 1'),
    ('reverse_ranks', 'reverse_ranks', '1000000 1000000 1'),
    ('edges', 'edges', '20000000 20 1'),
    ('edges', 'inlinks', '20000000 20');
ANALYZE sqlite_master;

-- The public names

CREATE VIEW pages AS
SELECT
    urls.url,
    hosts.host,
    states.state,
    fetches.status,
    coalesce(states.reason, fetches.reason, CASE states.state WHEN 'queued' THEN hosts.note END)
        AS reason,
    fetches.content_type,
    fetches.title,
    fetches.description,
    fetches.h1,
    fetches.lang,
    texts.text,
    nullif(frontier.depth, 2147483647) AS depth,
    fetches.fetch_order,
    fetches.fetched_at,
    (SELECT url FROM urls AS other WHERE other.id = fetches.redirect_to) AS redirect_to,
    (SELECT url FROM urls AS other WHERE other.id = fetches.canonical) AS canonical,
    coalesce(fetches.noindex, 0) AS noindex,
    frontier.flags & 1 AS in_sitemap,
    (SELECT url FROM urls AS other WHERE other.id = copies.original) AS duplicate_of,
    copies.similarity,
    (frontier.history + 0.0 + frontier.cash) / (SELECT value FROM meta WHERE key = 'opic_total')
        AS opic
FROM urls
JOIN frontier ON frontier.id = urls.id
LEFT JOIN states ON states.code = frontier.state
LEFT JOIN hosts ON hosts.id = urls.host
LEFT JOIN fetches ON fetches.id = urls.id
LEFT JOIN texts ON texts.id = urls.id
LEFT JOIN copies ON copies.id = urls.id;

CREATE VIEW links AS
SELECT
    s.url AS source,
    t.url AS target,
    edges.anchor,
    edges.flags & 1 = 0 AS nofollow,
    edges.flags & 2 > 0 AS in_content,
    coalesce(edges.weight, 1.0) AS weight
FROM edges JOIN urls AS s ON s.id = edges.source JOIN urls AS t ON t.id = edges.target;

CREATE VIEW bad_links AS
SELECT urls.url AS source, href, reason FROM bad_hrefs JOIN urls ON urls.id = bad_hrefs.source;

CREATE VIEW alternates AS
SELECT s.url, lang, t.url AS alternate
FROM hreflangs JOIN urls AS s ON s.id = source JOIN urls AS t ON t.id = target;

CREATE VIEW changes AS
SELECT run, url, change, old_status, new_status FROM page_changes JOIN urls ON urls.id = page;

CREATE VIEW scores AS
SELECT url, pagerank, link_score, hub, authority, inlinks, outlinks
FROM ranks JOIN urls ON urls.id = page
WHERE generation = (SELECT value FROM meta WHERE key = 'generation');

CREATE VIEW topic_scores AS
SELECT topics.name AS topic, url, score
FROM topics CROSS JOIN topic_ranks ON topics.id = topic_ranks.topic JOIN urls ON urls.id = page
WHERE generation = (SELECT value FROM meta WHERE key = 'generation');

CREATE VIEW reverse_scores AS
SELECT url, score AS cheirank
FROM reverse_ranks JOIN urls ON urls.id = page
WHERE generation = (SELECT value FROM meta WHERE key = 'reverse_generation');

CREATE VIEW host_scores AS
SELECT hosts.host, score AS pagerank, pages, inlinks, outlinks
FROM host_ranks JOIN hosts ON hosts.id = host_ranks.host
WHERE generation = (SELECT value FROM meta WHERE key = 'host_generation');

CREATE VIEW stand_ins AS
SELECT page, node, gives_outlinks FROM folds
WHERE generation = (SELECT value FROM meta WHERE key = 'generation');

CREATE VIEW ranked_links AS
SELECT s.url AS source, t.url AS target, coalesce(sum(edges.weight), 1.0) AS weight
FROM edges
JOIN stand_ins AS a ON a.page = edges.source
JOIN stand_ins AS b ON b.page = edges.target
JOIN urls AS s ON s.id = a.node
JOIN urls AS t ON t.id = b.node
WHERE a.gives_outlinks
    AND ~edges.flags & (SELECT value FROM meta WHERE key = 'ranked_flags') = 0
    AND (a.node != b.node OR (edges.source = edges.target AND edges.flags & 4))
GROUP BY s.url, t.url;
