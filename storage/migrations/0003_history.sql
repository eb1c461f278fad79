-- What `audit` and `whatif` know of a page's markup, and what `diff` compares with.

-- 1: has a script, 2: has pictures in its content, 4: nofollow. NULL for a page of a format-1 file.
ALTER TABLE fetches ADD COLUMN traits INTEGER;

-- Where things stood when each crawl began. The crawls of a format-1 file have no row.
CREATE TABLE crawl_starts (
    run INTEGER PRIMARY KEY,
    fetch_order INTEGER NOT NULL,
    generation INTEGER NOT NULL,
    was_ranked INTEGER NOT NULL,  -- that generation was up to date
    resumes_refresh INTEGER NOT NULL,
    unreached TEXT  -- the ids of the pages without a click path; only for the latest refresh
);

CREATE TRIGGER note_crawl_start AFTER INSERT ON runs WHEN NEW.kind IN ('crawl', 'refresh')
BEGIN
    REPLACE INTO crawl_starts VALUES (
        NEW.id,
        ifnull((SELECT value FROM meta WHERE key = 'fetch_order'), 0),
        (SELECT value FROM meta WHERE key = 'generation'),
        (SELECT json_extract(value, '$[0]') FROM meta WHERE key = 'rank_basis')
            IS (SELECT value FROM meta WHERE key = 'revision'),
        ifnull((SELECT value FROM meta WHERE key = 'refreshing'), 0),
        NULL
    );
    UPDATE crawl_starts SET unreached = CASE run WHEN NEW.id THEN (
        SELECT ifnull(group_concat(id), '') FROM frontier WHERE depth = 2147483647 AND state = 2
    ) END
    WHERE NEW.kind = 'refresh' AND NOT (SELECT resumes_refresh FROM crawl_starts WHERE run = NEW.id);
END;

-- The PageRank that stood before the latest crawl: little-endian doubles, indexed by page id.
CREATE TABLE earlier_scores (
    generation INTEGER NOT NULL,
    first_page INTEGER NOT NULL,
    scores BLOB NOT NULL,
    PRIMARY KEY (generation, first_page)
);
