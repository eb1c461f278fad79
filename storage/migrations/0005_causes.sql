-- A stable code beside each reason. config/causes.py has them all.

ALTER TABLE states ADD COLUMN cause TEXT;
INSERT INTO states VALUES
    (24, 'skipped', 'a link that acts, in a crawl with a login (see --allow-action)', 'action');
UPDATE states SET cause = CASE code
    WHEN 10 THEN 'out_of_scope'
    WHEN 11 THEN 'excluded'
    WHEN 12 THEN 'nofollow'
    WHEN 13 THEN 'too_deep'
    WHEN 14 THEN 'url_too_long'
    WHEN 15 THEN 'too_many_redirects'
    WHEN 16 THEN 'trap'
    WHEN 17 THEN 'dropped_parameter'
    WHEN 20 THEN 'robots'
    WHEN 21 THEN 'private_address'
    WHEN 22 THEN 'host_budget'
    WHEN 23 THEN 'not_archived'
    ELSE cause
END;

ALTER TABLE fetches ADD COLUMN cause TEXT;
ALTER TABLE hosts ADD COLUMN cause TEXT;

-- Earlier formats hold only the sentences. The first pattern that fits decides.
CREATE TEMP TABLE wordings (pattern TEXT, cause TEXT);
INSERT INTO wordings VALUES
    ('robots.txt could not be read%', 'robots_unreadable'),
    ('redirect without%', 'bad_redirect'),
    ('%a temporary redirect%', 'temporary_redirect'),
    ('redirect loop', 'redirect_loop'),
    ('%could not be parsed%', 'unparsable'),
    ('%malformed HTTP%', 'malformed'),
    ('%login page', 'login'),
    ('%a ban in robots.txt', 'robots'),
    ('%HTTP 401', 'forbidden'),
    ('%HTTP 403', 'forbidden'),
    ('%HTTP 451', 'forbidden'),
    ('%HTTP 429', 'rate_limited'),
    ('%HTTP ___', 'http_error'),
    ('%the host asks%', 'long_wait'),
    ('%body larger%', 'too_large'),
    ('%the capture is cut off%', 'too_large'),
    ('%crashed the worker', 'parse_limit'),
    ('%timeout after%', 'timeout'),
    ('%proxy: %', 'proxy'),
    ('%host name not found%', 'dns'),
    ('%the proxy%', 'proxy_refused'),
    ('%TLS certificate%', 'certificate'),
    ('%TLS failed%', 'tls'),
    ('%private address%', 'private_address'),
    ('%decompressed', 'bad_encoding'),
    ('%cannot be requested', 'invalid_url'),
    ('%unreadable response%', 'malformed'),
    ('%connection closed%', 'cut_off'),
    ('%', 'connection');
UPDATE fetches SET cause = (SELECT cause FROM wordings WHERE reason LIKE pattern ORDER BY rowid)
WHERE reason NOTNULL;
UPDATE hosts SET cause = (SELECT cause FROM wordings WHERE note LIKE pattern ORDER BY rowid)
WHERE note NOTNULL;
DROP TABLE wordings;
-- What a refresh met before it failed was a wall's answer, and says nothing of any one page.
UPDATE fetches SET cause = 'wall' WHERE reason LIKE 'kept from%' AND id IN (
    SELECT page FROM (SELECT page, max(run) AS run FROM page_changes GROUP BY page)
    JOIN runs ON runs.id = run WHERE outcome LIKE 'failed%'
);

-- What an `incomplete` run left, and why.
ALTER TABLE runs ADD COLUMN reason TEXT;

-- Pages whose stored answer may have been a wall's. The next run asks for them once more.
CREATE TABLE unconfirmed (page INTEGER PRIMARY KEY);

-- A plain run takes up a refresh that a wall or an outage cut short.
CREATE TRIGGER note_refresh_taken_up AFTER INSERT ON crawl_starts
WHEN (SELECT kind FROM runs WHERE id = NEW.run) = 'crawl'
    AND (SELECT value FROM meta WHERE key = 'refresh_is_left')
BEGIN
    UPDATE crawl_starts SET resumes_refresh = 1 WHERE run = NEW.run;
END;

CREATE INDEX fetches_by_cause ON fetches (cause) WHERE cause NOTNULL;
CREATE INDEX fetches_by_time ON fetches (fetched_at) WHERE fetched_at NOTNULL;

-- The 2xx pages to which no link, redirect or sitemap led any more at the last `rank`.
CREATE TABLE pathless (id INTEGER PRIMARY KEY);
-- Scores that may count such pages are out of date.
UPDATE meta SET value = value + 1
WHERE key = 'revision' AND EXISTS (SELECT 1 FROM runs WHERE kind = 'refresh') AND EXISTS (
    SELECT 1 FROM frontier JOIN fetches USING (id)
    WHERE state = 2 AND depth = 2147483647 AND flags & 1 = 0 AND status / 100 = 2
);

-- The pages and redirects that stand as stored, although the last request for them met a fault.
CREATE VIEW kept_pages AS
SELECT id, cause FROM fetches INDEXED BY fetches_by_cause CROSS JOIN frontier USING (id)
WHERE cause NOTNULL AND state = 2 AND status < 400
    AND cause NOT IN ('bad_redirect', 'redirect_loop');

-- Those of them that the site now withholds. Any other fault may pass, and leaves a page current.
CREATE VIEW refused_pages AS
SELECT id, cause FROM kept_pages WHERE cause IN ('forbidden', 'login', 'robots');

-- The groups of duplicates and the search index must take them into account.
UPDATE meta SET value = value + 1 WHERE key = 'revision' AND EXISTS (SELECT 1 FROM refused_pages);

-- The stored pages that no output presents as live.
CREATE VIEW not_current AS
SELECT id, 'no_path' AS cause FROM pathless
UNION ALL
SELECT id, cause FROM refused_pages WHERE id NOT IN (SELECT id FROM pathless);

DROP VIEW bad_links;
CREATE VIEW bad_links AS
SELECT urls.url AS source, href, reason, 'invalid_url' AS cause
FROM bad_hrefs JOIN urls ON urls.id = bad_hrefs.source;
