-- The trees of a timeline's rows. Its outline is the document 'timeline'; the model's `timeline` module explains both.
CREATE TABLE timeline_nodes (
    dataset INTEGER NOT NULL,
    node INTEGER NOT NULL,
    start_ns INTEGER NOT NULL,
    end_ns INTEGER NOT NULL,
    scale INTEGER NOT NULL,
    -- Node numbers, as little-endian 32-bit integers.
    children BLOB NOT NULL,
    -- Packed columns. The largest comes last, so that reading the others does not page through it.
    slices BLOB NOT NULL,
    names BLOB NOT NULL,
    events BLOB NOT NULL,
    UNIQUE (dataset, node)
) STRICT;

CREATE TABLE timeline_names (
    dataset INTEGER NOT NULL,
    name INTEGER NOT NULL,
    kind INTEGER NOT NULL,
    events INTEGER NOT NULL,
    short TEXT NOT NULL,
    kernel_key TEXT,
    text TEXT NOT NULL,
    UNIQUE (dataset, name)
) STRICT;
