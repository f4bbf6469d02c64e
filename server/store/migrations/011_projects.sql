-- Who brought a run first, and which runs came with it. Null for one that an earlier format stored.
ALTER TABLE runs ADD COLUMN imported_by TEXT;
ALTER TABLE runs ADD COLUMN upload TEXT;

-- The figures that people give a run, such as its time to first token.
CREATE TABLE measures (
    run TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
    name TEXT NOT NULL,
    value REAL NOT NULL,
    unit TEXT NOT NULL,
    is_higher_better INTEGER NOT NULL,
    PRIMARY KEY (run, name)
) STRICT, WITHOUT ROWID;

-- A project is a value of the tag `project`. The runs without one are those of the project ''.
CREATE VIEW run_projects AS
SELECT id AS run, coalesce((SELECT value FROM tags WHERE tags.run = runs.id AND key = 'project'), '') AS project FROM runs;

-- Patterns for the tuned parts of kernel names, which a project's kernels pair without.
CREATE TABLE pairing_rules (
    project TEXT NOT NULL,
    pattern TEXT NOT NULL,
    UNIQUE (project, pattern)
) STRICT;

-- The projects whose runs have changed since their history was last searched. Every change gives a new `mark`.
CREATE TABLE changed_projects (
    project TEXT PRIMARY KEY,
    mark INTEGER NOT NULL DEFAULT (random()),
    changed_at INTEGER NOT NULL DEFAULT (unixepoch())
) STRICT;
INSERT INTO changed_projects (project) SELECT DISTINCT project FROM run_projects;

-- JSON: the latest results of a project, as that search left them.
CREATE TABLE project_series (
    project TEXT PRIMARY KEY,
    series TEXT NOT NULL
) STRICT;

-- A regression belongs to the project of its first slow run. `finding` is JSON, and lists its first runs in `runs`.
CREATE TABLE regressions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    run TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
    finding TEXT NOT NULL,
    found_at INTEGER NOT NULL,
    gone_at INTEGER,
    accepted_at INTEGER,
    accepted_by TEXT,
    is_announced INTEGER NOT NULL DEFAULT false
) STRICT;
CREATE INDEX regressions_by_run ON regressions (run);

-- What people said of a regression outlives any one of its runs.
CREATE TRIGGER regressions_pass_to_next_run BEFORE DELETE ON runs BEGIN
    UPDATE regressions SET run = coalesce(
        (SELECT value FROM json_each(finding, '$.runs') WHERE value != old.id AND value IN (SELECT id FROM runs) LIMIT 1),
        run
    ) WHERE run = old.id;
END;

CREATE TABLE comments (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    run TEXT REFERENCES runs ON DELETE CASCADE,
    view TEXT REFERENCES views ON DELETE CASCADE,
    regression INTEGER REFERENCES regressions ON DELETE CASCADE,
    author TEXT,
    text TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    CHECK ((run NOT NULL) + (view NOT NULL) + (regression NOT NULL) = 1)
) STRICT;
CREATE INDEX comments_by_run ON comments (run);
CREATE INDEX comments_by_view ON comments (view);
CREATE INDEX comments_by_regression ON comments (regression);
