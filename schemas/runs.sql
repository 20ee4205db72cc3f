-- Format version 2. Written by scripts/write_schemas.py.
CREATE TABLE runs (
  content_id string,
  finished_at timestamp,
  seconds double,
  input_fingerprint string,
  models map<string,string>,
  settings string,
  counts map<string,bigint>,
  format_version int,
  batch string
) USING parquet PARTITIONED BY (batch);
