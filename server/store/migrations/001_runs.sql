-- What an importer read. It is published once a run points to it, and is garbage once none does and it has no owner.
CREATE TABLE datasets (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    -- The scratch folder of the importer that is still writing it.
    owner TEXT
) STRICT;

-- What people call a run and say about it. It outlives the dataset, which another import replaces.
CREATE TABLE runs (
    id TEXT PRIMARY KEY,
    dataset INTEGER NOT NULL UNIQUE,
    -- Changes with every edit, so that listings know what to read again.
    revision INTEGER NOT NULL DEFAULT (random()),
    name TEXT NOT NULL,
    notes TEXT NOT NULL DEFAULT '',
    -- Unix seconds, like the other dates. Set by the user; it overrules the files' date.
    date INTEGER,
    imported_at INTEGER NOT NULL,
    deleted_at INTEGER,
    -- JSON: what the user says about the device.
    correction TEXT NOT NULL DEFAULT '{}'
) STRICT;

-- Every path that a run was imported from, and the name that it would have had from there.
CREATE TABLE origins (
    run TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
    path TEXT NOT NULL,
    name TEXT NOT NULL,
    PRIMARY KEY (run, path, name)
) STRICT, WITHOUT ROWID;

CREATE TABLE tags (
    run TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
    key TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (run, key)
) STRICT, WITHOUT ROWID;

CREATE TABLE overviews (
    dataset INTEGER PRIMARY KEY,
    format TEXT NOT NULL,
    date INTEGER,
    dispatches INTEGER,
    kernels INTEGER,
    kernel_time_ns INTEGER,
    regions INTEGER NOT NULL,
    -- A JSON array of sentences.
    warnings TEXT NOT NULL
) STRICT;

-- The parts of the model's Run and Summary that have no table of their own, as compressed JSON.
CREATE TABLE documents (
    dataset INTEGER NOT NULL,
    name TEXT NOT NULL,
    data BLOB NOT NULL,
    UNIQUE (dataset, name)
) STRICT;

CREATE TABLE devices (
    dataset INTEGER NOT NULL,
    device INTEGER NOT NULL,
    host TEXT,
    number INTEGER,
    arch TEXT,
    product TEXT,
    facts TEXT NOT NULL,
    UNIQUE (dataset, device)
) STRICT;

CREATE TABLE metadata (
    dataset INTEGER NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL,
    UNIQUE (dataset, key)
) STRICT;

CREATE TABLE kernels (
    dataset INTEGER NOT NULL,
    kernel INTEGER NOT NULL,
    name TEXT NOT NULL,
    source_names TEXT NOT NULL,
    UNIQUE (dataset, kernel)
) STRICT;

CREATE TABLE kernel_summaries (
    dataset INTEGER NOT NULL,
    position INTEGER NOT NULL,
    kernel INTEGER NOT NULL,
    -- JSON: the launch shape, device or process that the row covers. Null for the whole kernel.
    scope TEXT,
    calls INTEGER,
    total_ns INTEGER,
    min_ns INTEGER,
    median_ns INTEGER,
    p95_ns INTEGER,
    max_ns INTEGER,
    log_error REAL,
    UNIQUE (dataset, position)
) STRICT;

CREATE TABLE counter_summaries (
    dataset INTEGER NOT NULL,
    position INTEGER NOT NULL,
    kernel INTEGER NOT NULL,
    counter TEXT NOT NULL,
    unit TEXT,
    dispatches INTEGER,
    sum REAL,
    mean REAL,
    UNIQUE (dataset, position)
) STRICT;

CREATE TABLE regions (
    dataset INTEGER NOT NULL,
    position INTEGER NOT NULL,
    -- A JSON array of names, from the root.
    path TEXT NOT NULL,
    rank INTEGER,
    host_inclusive_ns INTEGER,
    host_exclusive_ns INTEGER,
    gpu_inclusive_ns INTEGER,
    gpu_exclusive_ns INTEGER,
    -- JSON: the source's attributes, and the region's other fields.
    details TEXT NOT NULL,
    UNIQUE (dataset, position)
) STRICT;

-- Consecutive dispatches or spans, and the time from the first start to the last end among them.
CREATE TABLE event_chunks (
    dataset INTEGER NOT NULL,
    kind TEXT NOT NULL,
    first_row INTEGER NOT NULL,
    rows INTEGER NOT NULL,
    min_ns INTEGER,
    max_ns INTEGER,
    UNIQUE (dataset, kind, first_row)
) STRICT;

-- A column that is absent is unknown in every row of its chunk.
CREATE TABLE event_columns (
    dataset INTEGER NOT NULL,
    kind TEXT NOT NULL,
    first_row INTEGER NOT NULL,
    name TEXT NOT NULL,
    data BLOB NOT NULL,
    UNIQUE (dataset, kind, first_row, name)
) STRICT;

CREATE TABLE counter_chunks (
    dataset INTEGER NOT NULL,
    counter INTEGER NOT NULL,
    batch INTEGER NOT NULL,
    dispatches BLOB NOT NULL,
    data BLOB NOT NULL
) STRICT;
CREATE INDEX counter_chunks_in_order ON counter_chunks (dataset, counter, batch);
