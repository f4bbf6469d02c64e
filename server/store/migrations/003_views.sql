-- A view keeps its link when its runs are deleted, so that the page can say what became of them.
CREATE TABLE views (
    id TEXT PRIMARY KEY,
    title TEXT NOT NULL,
    note TEXT NOT NULL,
    link TEXT NOT NULL,
    created_at INTEGER NOT NULL
) STRICT;
