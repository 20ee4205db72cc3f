-- Format version 2. Written by scripts/write_schemas.py.
CREATE TABLE versions (
  doc_id string,
  batch string
) USING parquet PARTITIONED BY (batch);
