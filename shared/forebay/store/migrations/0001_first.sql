-- The ledger. A job's rank orders it among all jobs, and is what stored rows refer to.
CREATE TABLE jobs (
    rank BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    parent_id TEXT,                 -- the archive that it came from
    site TEXT NOT NULL,             -- the blob store that has its bytes
    origin TEXT,                    -- equal for versions of the same file, null for an upload
    folder TEXT,
    file TEXT NOT NULL,
    sha256 TEXT,
    size BIGINT NOT NULL,
    bytes_kept_by TEXT,             -- a later version whose snapshot starts with these bytes
    folder_settings TEXT NOT NULL,
    settings TEXT NOT NULL,
    answers TEXT NOT NULL,
    dry_run BOOLEAN NOT NULL,
    privacy TEXT,

    status TEXT NOT NULL,
    progress DOUBLE PRECISION,
    owner TEXT,
    token TEXT,
    failures INTEGER NOT NULL DEFAULT 0,
    interruptions INTEGER NOT NULL DEFAULT 0,
    manifest TEXT,
    reported BOOLEAN NOT NULL DEFAULT FALSE,
    received_at TIMESTAMPTZ NOT NULL,
    changed_at TIMESTAMPTZ NOT NULL,

    importers TEXT NOT NULL DEFAULT '[]',
    remarks TEXT NOT NULL DEFAULT '{}',
    counts TEXT NOT NULL DEFAULT '{}',
    tables TEXT NOT NULL DEFAULT '{}',
    duplicate_of TEXT,
    superseded_by TEXT,

    contents TEXT,                  -- digests of its rows, to recognise them in another file
    chain BIGINT,                   -- the rank of the first version of a grown file
    yields BOOLEAN NOT NULL DEFAULT FALSE,  -- its readings do not replace stored ones
    track_start TIMESTAMPTZ,
    track_end TIMESTAMPTZ
) /* SQLite: STRICT */;
CREATE INDEX jobs_open ON jobs (rank) WHERE NOT reported;
CREATE INDEX jobs_by_status ON jobs (status, rank);
CREATE INDEX jobs_by_origin ON jobs (origin, rank);
CREATE INDEX jobs_by_sha256 ON jobs (sha256);

-- Leases of running processes. SQLite uses lock files instead.
CREATE TABLE owners (
    id TEXT PRIMARY KEY,
    expires_at TIMESTAMPTZ NOT NULL
) /* SQLite: STRICT */;

CREATE TABLE seen_files (
    site TEXT NOT NULL,
    origin TEXT NOT NULL,
    signature TEXT NOT NULL,
    job_id TEXT NOT NULL,
    PRIMARY KEY (site, origin)
) /* SQLite: STRICT */;

CREATE TABLE folder_answers (
    site TEXT NOT NULL,
    folder TEXT NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (site, folder, key)
) /* SQLite: STRICT */;

-- Empty text means unknown here, so that it takes part in the keys.
CREATE TABLE platforms (
    id INTEGER GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name TEXT NOT NULL,
    nationality TEXT NOT NULL DEFAULT '',
    identifier TEXT NOT NULL DEFAULT '',
    confirmed BOOLEAN NOT NULL DEFAULT FALSE,
    UNIQUE (name, nationality, identifier)
) /* SQLite: STRICT */;

CREATE TABLE sensors (
    id INTEGER GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    platform_id INTEGER NOT NULL REFERENCES platforms,
    name TEXT NOT NULL,
    UNIQUE (platform_id, name)
) /* SQLite: STRICT */;

CREATE TABLE series (
    id INTEGER GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    key TEXT NOT NULL UNIQUE,       -- the five names below in one, since some may be null
    location TEXT NOT NULL,
    variable TEXT NOT NULL,
    qualifiers TEXT,
    member TEXT,
    forecast_time TIMESTAMPTZ,
    unit TEXT
) /* SQLite: STRICT */;
CREATE INDEX series_by_name ON series (location, variable);

-- Where each committed job's rows lie, by sensor or series. It stands in for an index on job.
CREATE TABLE spans (
    job BIGINT NOT NULL,
    first_time TIMESTAMPTZ NOT NULL,
    last_time TIMESTAMPTZ NOT NULL,
    key_id INTEGER NOT NULL,
    kind TEXT NOT NULL,
    PRIMARY KEY (job, kind, key_id)
) /* SQLite: STRICT, WITHOUT ROWID */;
CREATE INDEX spans_by_key ON spans (key_id, kind, last_time);

-- Measurements have one index and no foreign keys, which would make loading five times slower.
CREATE TABLE states_rows (
    sensor_id INTEGER NOT NULL,
    line INTEGER NOT NULL,
    time TIMESTAMPTZ NOT NULL,
    job BIGINT NOT NULL,
    latitude DOUBLE PRECISION,
    longitude DOUBLE PRECISION,
    elevation_m DOUBLE PRECISION,
    heading_deg DOUBLE PRECISION,
    speed_m_s DOUBLE PRECISION,
    course_deg DOUBLE PRECISION,
    remarks TEXT,
    privacy TEXT
) /* SQLite: STRICT */;
CREATE INDEX states_by_sensor ON states_rows (sensor_id, time);

CREATE TABLE contacts_rows (
    sensor_id INTEGER NOT NULL,
    line INTEGER NOT NULL,
    time TIMESTAMPTZ NOT NULL,
    job BIGINT NOT NULL,
    latitude DOUBLE PRECISION,
    longitude DOUBLE PRECISION,
    elevation_m DOUBLE PRECISION,
    bearing_deg DOUBLE PRECISION,
    relative_bearing_deg DOUBLE PRECISION,
    ambiguous_bearing_deg DOUBLE PRECISION,
    range_m DOUBLE PRECISION,
    frequency_hz DOUBLE PRECISION,
    major_m DOUBLE PRECISION,
    minor_m DOUBLE PRECISION,
    orientation_deg DOUBLE PRECISION,
    mla_deg DOUBLE PRECISION,
    speed_m_s DOUBLE PRECISION,
    name TEXT,
    classification TEXT,
    confidence TEXT,
    contact_type TEXT,
    track_number TEXT,
    subject TEXT,
    remarks TEXT,
    privacy TEXT
) /* SQLite: STRICT */;
CREATE INDEX contacts_by_sensor ON contacts_rows (sensor_id, time);

CREATE TABLE comments_rows (
    sensor_id INTEGER NOT NULL,
    line INTEGER NOT NULL,
    time TIMESTAMPTZ NOT NULL,
    job BIGINT NOT NULL,
    comment_type TEXT,
    text TEXT NOT NULL,
    privacy TEXT
) /* SQLite: STRICT */;
CREATE INDEX comments_by_sensor ON comments_rows (sensor_id, time);

CREATE TABLE activations_rows (
    sensor_id INTEGER NOT NULL,
    line INTEGER NOT NULL,
    time TIMESTAMPTZ NOT NULL,
    job BIGINT NOT NULL,
    start_time TIMESTAMPTZ,
    end_time TIMESTAMPTZ,
    min_range_m DOUBLE PRECISION,
    max_range_m DOUBLE PRECISION,
    left_arc_deg DOUBLE PRECISION,
    right_arc_deg DOUBLE PRECISION,
    name TEXT,
    remarks TEXT,
    privacy TEXT
) /* SQLite: STRICT */;
CREATE INDEX activations_by_sensor ON activations_rows (sensor_id, time);

CREATE TABLE geometries_rows (
    sensor_id INTEGER NOT NULL,
    line INTEGER NOT NULL,
    time TIMESTAMPTZ NOT NULL,
    job BIGINT NOT NULL,
    start_time TIMESTAMPTZ,
    end_time TIMESTAMPTZ,
    latitude DOUBLE PRECISION,
    longitude DOUBLE PRECISION,
    category TEXT,
    kind TEXT,
    wkt TEXT NOT NULL,
    serial TEXT,
    name TEXT,
    subject TEXT,
    remarks TEXT,
    privacy TEXT
) /* SQLite: STRICT */;
CREATE INDEX geometries_by_sensor ON geometries_rows (sensor_id, time);

CREATE TABLE readings_rows (
    series_id INTEGER NOT NULL,
    line INTEGER NOT NULL,
    time TIMESTAMPTZ NOT NULL,
    job BIGINT NOT NULL,
    value DOUBLE PRECISION NOT NULL,
    minimum DOUBLE PRECISION,
    maximum DOUBLE PRECISION,
    quality TEXT,                   -- null is good
    source_flag TEXT,
    PRIMARY KEY (series_id, time)
) /* SQLite: STRICT, WITHOUT ROWID */;

-- What other committed jobs gave for a stored reading, so that taking a job out loses nothing.
CREATE TABLE readings_spare (
    series_id INTEGER NOT NULL,
    line INTEGER NOT NULL,
    time TIMESTAMPTZ NOT NULL,
    job BIGINT NOT NULL,
    value DOUBLE PRECISION NOT NULL,
    minimum DOUBLE PRECISION,
    maximum DOUBLE PRECISION,
    quality TEXT,
    source_flag TEXT,
    PRIMARY KEY (series_id, time, job)
) /* SQLite: STRICT, WITHOUT ROWID */;

CREATE TABLE grids_rows (
    series_id INTEGER NOT NULL,
    line INTEGER NOT NULL,
    time TIMESTAMPTZ NOT NULL,
    job BIGINT NOT NULL,
    row_count INTEGER NOT NULL,
    column_count INTEGER NOT NULL,
    crs TEXT,
    cells BYTEA NOT NULL
) /* SQLite: STRICT */;
CREATE INDEX grids_by_series ON grids_rows (series_id, time);

CREATE TABLE triples_rows (
    job BIGINT NOT NULL,
    line INTEGER,
    graph TEXT NOT NULL,
    subject TEXT NOT NULL,
    predicate TEXT NOT NULL,
    object TEXT NOT NULL,
    datatype TEXT,
    language TEXT
) /* SQLite: STRICT */;

CREATE VIEW sensor_names AS
SELECT s.id AS sensor_id, p.name AS platform, NULLIF(s.name, '') AS sensor
FROM sensors s JOIN platforms p ON p.id = s.platform_id;

CREATE VIEW states AS
SELECT r.time /* as ISO text */ AS time, n.platform, n.sensor, r.latitude, r.longitude,
    r.elevation_m, r.heading_deg, r.course_deg, r.speed_m_s, r.remarks,
    j.id AS job_id, j.file, r.line
FROM states_rows r JOIN sensor_names n USING (sensor_id) JOIN jobs j ON j.rank = r.job;

CREATE VIEW contacts AS
SELECT r.time /* as ISO text */ AS time, n.platform, n.sensor, r.latitude, r.longitude,
    r.bearing_deg, r.ambiguous_bearing_deg, r.range_m, r.frequency_hz, r.orientation_deg,
    r.speed_m_s, r.track_number, r.remarks, r.elevation_m, r.relative_bearing_deg, r.major_m,
    r.minor_m, r.mla_deg, r.name, r.classification, r.confidence, r.contact_type, r.subject,
    j.id AS job_id, j.file, r.line
FROM contacts_rows r JOIN sensor_names n USING (sensor_id) JOIN jobs j ON j.rank = r.job;

CREATE VIEW comments AS
SELECT r.time /* as ISO text */ AS time, n.platform, r.comment_type, r.text,
    j.id AS job_id, j.file, r.line
FROM comments_rows r JOIN sensor_names n USING (sensor_id) JOIN jobs j ON j.rank = r.job;

CREATE VIEW activations AS
SELECT r.start_time /* as ISO text */ AS start_time, r.end_time /* as ISO text */ AS end_time,
    n.platform, n.sensor, r.remarks, r.name, r.min_range_m, r.max_range_m, r.left_arc_deg,
    r.right_arc_deg, j.id AS job_id, j.file, r.line
FROM activations_rows r JOIN sensor_names n USING (sensor_id) JOIN jobs j ON j.rank = r.job;

CREATE VIEW geometries AS
SELECT r.start_time /* as ISO text */ AS time, n.platform, r.kind, r.latitude, r.longitude, r.wkt,
    r.category, r.name, r.serial, r.subject, r.remarks, r.end_time /* as ISO text */ AS end_time,
    j.id AS job_id, j.file, r.line
FROM geometries_rows r JOIN sensor_names n USING (sensor_id) JOIN jobs j ON j.rank = r.job;

CREATE VIEW readings AS
SELECT r.time /* as ISO text */ AS time, s.location, s.variable, r.value, s.unit, r.minimum,
    r.maximum, COALESCE(r.quality, 'good') AS quality, r.source_flag, s.qualifiers, s.member,
    s.forecast_time /* as ISO text */ AS forecast_time, j.id AS job_id, j.file, r.line
FROM readings_rows r JOIN series s ON s.id = r.series_id JOIN jobs j ON j.rank = r.job;

CREATE VIEW grids AS
SELECT r.time /* as ISO text */ AS time, s.variable, s.unit, r.row_count, r.column_count, r.crs,
    j.id AS job_id, j.file, r.line
FROM grids_rows r JOIN series s ON s.id = r.series_id JOIN jobs j ON j.rank = r.job;

CREATE VIEW triples AS
SELECT r.graph, r.subject, r.predicate, r.object, r.datatype, r.language,
    j.id AS job_id, j.file, r.line
FROM triples_rows r JOIN jobs j ON j.rank = r.job;
