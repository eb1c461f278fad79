-- The search index. All of it can be rebuilt from the pages and their links.

CREATE TABLE search_terms (id INTEGER PRIMARY KEY, term TEXT NOT NULL UNIQUE);

-- Each field as the ids of its terms, in order.
CREATE TABLE search_pages (
    id INTEGER PRIMARY KEY,
    digest INTEGER NOT NULL,
    title BLOB NOT NULL,
    anchors BLOB NOT NULL,
    names BLOB NOT NULL,
    text BLOB NOT NULL
);

-- It is given terms, which are folded and stemmed already.
CREATE VIRTUAL TABLE search_index USING fts5 (
    title, anchors, text, content = '', tokenize = "ascii tokenchars '+#_:'"
);

INSERT INTO search_index (search_index, rank) VALUES ('automerge', 16), ('crisismerge', 64);

-- The same postings without positions, packed for scoring. The id is a block of pages and a term.
CREATE TABLE search_postings (id INTEGER PRIMARY KEY, postings BLOB NOT NULL);
CREATE TABLE search_stale_blocks (block INTEGER PRIMARY KEY);

CREATE TABLE search_arrays (name TEXT PRIMARY KEY, data BLOB NOT NULL);
