-- Lines are bytes, not text or jsonb: a record's hash covers its exact spelling.

CREATE TABLE remit_sessions (
    id        text COLLATE "C" PRIMARY KEY,
    records   bigint NOT NULL,
    log_bytes bigint NOT NULL
) WITH (fillfactor = 80);

CREATE TABLE remit_records (
    session text COLLATE "C" NOT NULL,
    seq     bigint NOT NULL,
    line    bytea NOT NULL,
    PRIMARY KEY (session, seq)
);

-- The records of a session that was begun afresh because its chain was broken.
CREATE TABLE remit_set_aside (
    session text COLLATE "C" NOT NULL,
    seq     bigint NOT NULL,
    line    bytea NOT NULL,
    moved   timestamptz NOT NULL DEFAULT now()
);

-- The checks' logs, in pages, so that neither an append nor a read grows with the log.
CREATE TABLE remit_logs (
    session text COLLATE "C" NOT NULL,
    name    text COLLATE "C" NOT NULL,
    page    integer NOT NULL,
    data    bytea NOT NULL,
    PRIMARY KEY (session, name, page)
) WITH (fillfactor = 80);

CREATE TABLE remit_documents (
    kind text COLLATE "C" NOT NULL,
    key  text COLLATE "C" NOT NULL,
    data bytea NOT NULL,
    PRIMARY KEY (kind, key)
);

CREATE TABLE remit_alerts (
    id   bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    line bytea NOT NULL
);
