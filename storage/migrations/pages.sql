-- Made anew after every migration, so that it ends with the later fields of storage/document.py.
DROP VIEW pages;
CREATE VIEW pages AS
SELECT
    urls.url,
    hosts.host,
    states.state,
    fetches.status,
    CASE WHEN pathless.id THEN 'no link, redirect or sitemap leads here any more' ELSE coalesce(
        states.reason, fetches.reason, CASE states.state WHEN 'queued' THEN hosts.note END
    ) END AS reason,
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
        AS opic,
    CASE WHEN pathless.id THEN 'no_path' ELSE coalesce(
        states.cause, fetches.cause, CASE states.state WHEN 'queued' THEN hosts.cause END
    ) END AS cause{later}
FROM urls
JOIN frontier ON frontier.id = urls.id
LEFT JOIN states ON states.code = frontier.state
LEFT JOIN hosts ON hosts.id = urls.host
LEFT JOIN fetches ON fetches.id = urls.id
LEFT JOIN texts ON texts.id = urls.id
LEFT JOIN copies ON copies.id = urls.id
LEFT JOIN pathless ON pathless.id = urls.id
WHERE frontier.state != 0;
