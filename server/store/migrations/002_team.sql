-- Secrets are kept only as hashes.
CREATE TABLE tokens (
    name TEXT PRIMARY KEY,
    hash BLOB NOT NULL UNIQUE,
    can_edit INTEGER NOT NULL,
    created_at INTEGER NOT NULL
) STRICT;

CREATE TABLE sessions (
    hash BLOB PRIMARY KEY,
    token TEXT NOT NULL REFERENCES tokens ON DELETE CASCADE,
    expires_at INTEGER NOT NULL
) STRICT;

-- What `serve --watch` last imported from each place, so that a restart repeats nothing.
CREATE TABLE watched (
    path TEXT PRIMARY KEY,
    fingerprint TEXT NOT NULL
) STRICT;
