-- Every distinct byte string once. When `codec` is 0 and `data` is `size` bytes long, it is plain.
CREATE TABLE contents (
    id INTEGER PRIMARY KEY,
    hash BLOB UNIQUE, -- of the plain bytes
    class INTEGER,    -- enum content_class
    size INTEGER,
    codec INTEGER,    -- enum codec_id
    dictionary INTEGER,
    data BLOB
);

-- Ids are never reused, so a loaded dictionary cannot go stale.
CREATE TABLE dictionaries (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    codec INTEGER,
    checksum BLOB, -- the hash of `data`
    created INTEGER,
    data BLOB
);

-- Results and blobs. `payload`, `input` and `request` are contents.
CREATE TABLE entries (
    id INTEGER PRIMARY KEY,
    key BLOB UNIQUE,
    kind INTEGER,
    payload INTEGER,
    checksum INTEGER, -- binds the payload's hash to the key and kind
    size INTEGER,
    cost_us INTEGER,
    identity BLOB,
    input INTEGER,
    request INTEGER,
    language INTEGER,
    target INTEGER,
    stage INTEGER,
    space BLOB,
    recipe_checksum INTEGER, -- binds the columns from `identity` to `space` to the key
    created INTEGER,         -- milliseconds since 1970
    used INTEGER,
    uses INTEGER,
    pinned INTEGER,
    priority INTEGER,        -- the lowest is evicted first
    module BLOB              -- of a first step from source: the hash of the SPIR-V that it gives
);
CREATE INDEX entries_by_payload ON entries (payload);
CREATE INDEX entries_by_input ON entries (input);
CREATE INDEX entries_by_request ON entries (request);
CREATE INDEX entries_by_used ON entries (used);
CREATE INDEX entries_by_priority ON entries (priority) WHERE NOT pinned;
CREATE INDEX entries_by_module ON entries (module) WHERE module NOT NULL;

CREATE TABLE summaries (
    input INTEGER PRIMARY KEY,
    key BLOB,
    payload INTEGER,
    checksum INTEGER
);
CREATE INDEX summaries_by_payload ON summaries (payload);

CREATE TABLE applications (
    id INTEGER PRIMARY KEY,
    name TEXT UNIQUE,
    entries INTEGER
);

-- Ids rise in the order of first use.
CREATE TABLE uses (
    id INTEGER PRIMARY KEY,
    entry INTEGER,
    application INTEGER,
    UNIQUE (entry, application)
);
CREATE INDEX uses_by_application ON uses (application);

-- The entries that an unfinished import has added, less those replaced since.
CREATE TABLE importing (entry INTEGER PRIMARY KEY);

-- The converter build, if any, that has no other build's results left to redo.
CREATE TABLE warmed (identity BLOB);

-- One row, kept by the triggers below, so that no report has to count.
CREATE TABLE totals (
    entries INTEGER,
    blobs INTEGER,
    pinned INTEGER,
    entry_bytes INTEGER,
    plain_bytes INTEGER,
    stored_bytes INTEGER,
    clock INTEGER -- bytes stored or served so far, the scale of `priority`
);
INSERT INTO totals VALUES (0, 0, 0, 0, 0, 0, 0);

-- Inserting a content's id deletes the content unless something still refers to it.
CREATE VIEW released (id) AS SELECT NULL;
CREATE TRIGGER content_released INSTEAD OF INSERT ON released BEGIN
    DELETE FROM contents WHERE id = new.id
        AND NOT EXISTS (SELECT 1 FROM entries WHERE payload = new.id)
        AND NOT EXISTS (SELECT 1 FROM entries WHERE input = new.id)
        AND NOT EXISTS (SELECT 1 FROM entries WHERE request = new.id)
        AND NOT EXISTS (SELECT 1 FROM summaries WHERE payload = new.id);
END;

CREATE TRIGGER content_added AFTER INSERT ON contents BEGIN
    UPDATE totals SET plain_bytes = plain_bytes + new.size,
        stored_bytes = stored_bytes + length(new.data);
END;
CREATE TRIGGER content_recoded AFTER UPDATE OF data ON contents BEGIN
    UPDATE totals SET stored_bytes = stored_bytes + length(new.data) - length(old.data);
END;
CREATE TRIGGER content_removed AFTER DELETE ON contents BEGIN
    UPDATE totals SET plain_bytes = plain_bytes - old.size,
        stored_bytes = stored_bytes - length(old.data);
END;

CREATE TRIGGER entry_added AFTER INSERT ON entries BEGIN
    UPDATE totals SET entries = entries + 1, blobs = blobs + (new.kind = 2),
        entry_bytes = entry_bytes + new.size;
END;
CREATE TRIGGER entry_replaced AFTER UPDATE OF payload ON entries BEGIN
    UPDATE totals SET blobs = blobs + (new.kind = 2) - (old.kind = 2),
        entry_bytes = entry_bytes + new.size - old.size;
    DELETE FROM importing WHERE entry = old.id;
    DELETE FROM summaries WHERE input = old.input
        AND NOT EXISTS (SELECT 1 FROM entries WHERE input = old.input);
    INSERT INTO released VALUES (old.payload), (old.input), (old.request);
END;
CREATE TRIGGER entry_pinned AFTER UPDATE OF pinned ON entries BEGIN
    UPDATE totals SET pinned = pinned + new.pinned - old.pinned;
END;
CREATE TRIGGER entry_removed AFTER DELETE ON entries BEGIN
    UPDATE totals SET entries = entries - 1, blobs = blobs - (old.kind = 2),
        pinned = pinned - old.pinned, entry_bytes = entry_bytes - old.size;
    DELETE FROM uses WHERE entry = old.id;
    DELETE FROM importing WHERE entry = old.id;
    DELETE FROM summaries WHERE input = old.input
        AND NOT EXISTS (SELECT 1 FROM entries WHERE input = old.input);
    INSERT INTO released VALUES (old.payload), (old.input), (old.request);
END;
-- Dictionaries hold pieces of shaders, and can outweigh a lowered cap.
CREATE TRIGGER last_entry_removed AFTER DELETE ON entries WHEN NOT EXISTS (SELECT 1 FROM entries)
BEGIN
    DELETE FROM dictionaries;
END;

CREATE TRIGGER summary_replaced AFTER UPDATE ON summaries BEGIN
    INSERT INTO released VALUES (old.payload);
END;
CREATE TRIGGER summary_removed AFTER DELETE ON summaries BEGIN
    INSERT INTO released VALUES (old.payload);
END;

CREATE TRIGGER use_added AFTER INSERT ON uses BEGIN
    UPDATE applications SET entries = entries + 1 WHERE id = new.application;
END;
CREATE TRIGGER use_removed AFTER DELETE ON uses BEGIN
    UPDATE applications SET entries = entries - 1 WHERE id = old.application;
    DELETE FROM applications WHERE id = old.application AND entries = 0;
END;
