-- The rank that a GPU belongs to, where several ranks each have their own under one number.
ALTER TABLE devices ADD COLUMN rank INTEGER;

-- A hash of which rank each file was read as. Null for a run of one part, and for one that format 6 stored.
ALTER TABLE runs ADD COLUMN seating TEXT;

-- The model's `Run::EDITION` that the dataset follows.
ALTER TABLE overviews ADD COLUMN edition INTEGER NOT NULL DEFAULT 0;
CREATE INDEX overviews_by_edition ON overviews (edition);

-- Diagnostics take the place of sentences. Upgrading a run fills them in from the sentences in its document.
ALTER TABLE overviews RENAME COLUMN warnings TO diagnostics;
UPDATE overviews SET diagnostics = '[]';

-- Has a row while the file's unused bytes may hold text that must not stay. Rewriting the file removes it.
CREATE TABLE residue (
    is_present INTEGER PRIMARY KEY
) STRICT;
