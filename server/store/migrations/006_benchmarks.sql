-- One operator in one mode.
CREATE TABLE benchmarks (
    dataset INTEGER NOT NULL,
    benchmark INTEGER NOT NULL,
    operator TEXT NOT NULL,
    is_name_guessed INTEGER NOT NULL,
    mode TEXT,
    input_title TEXT,
    baseline TEXT,
    crash TEXT,
    -- JSON: figures that belong to an input, by input and name.
    input_values TEXT NOT NULL,
    UNIQUE (dataset, benchmark)
) STRICT;

CREATE TABLE benchmark_cells (
    dataset INTEGER NOT NULL,
    position INTEGER NOT NULL,
    benchmark INTEGER NOT NULL,
    input TEXT NOT NULL,
    implementation TEXT NOT NULL,
    -- JSON objects, by metric.
    numbers TEXT NOT NULL,
    texts TEXT NOT NULL,
    spread REAL,
    failure TEXT,
    UNIQUE (dataset, position)
) STRICT;
