-- GPU models that users added to the built-in catalogue or changed in it. `model` is JSON.
CREATE TABLE device_models (
    key TEXT PRIMARY KEY,
    model TEXT NOT NULL
) STRICT;
