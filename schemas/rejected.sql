-- Format version 2. Written by scripts/write_schemas.py.
CREATE TABLE rejected (
  doc_id string,
  source string,
  reason string,
  batch string
) USING parquet PARTITIONED BY (batch);
