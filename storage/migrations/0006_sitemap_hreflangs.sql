-- Sitemaps name alternates too. Theirs are kept apart, since a page's own go with its content.

DROP VIEW alternates;
ALTER TABLE hreflangs RENAME TO page_hreflangs;

CREATE TABLE sitemap_hreflangs (
    source INTEGER NOT NULL,
    lang TEXT NOT NULL,
    target INTEGER NOT NULL,
    round INTEGER NOT NULL,  -- a refresh raises it for the rows that it finds again
    PRIMARY KEY (source, lang, target)
) WITHOUT ROWID;

CREATE VIEW hreflangs AS
SELECT source, lang, target FROM page_hreflangs
UNION ALL
SELECT source, lang, target FROM sitemap_hreflangs AS listed
WHERE NOT EXISTS (
    SELECT 1 FROM page_hreflangs AS own
    WHERE own.source = listed.source AND own.lang = listed.lang AND own.target = listed.target
);

CREATE VIEW alternates AS
SELECT s.url, lang, t.url AS alternate
FROM hreflangs JOIN urls AS s ON s.id = source JOIN urls AS t ON t.id = target;
