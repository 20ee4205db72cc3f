-- Format version 2. Written by scripts/write_schemas.py.
CREATE TABLE entities (
  doc_id string,
  sentence_index int,
  mention_id string,
  mention_text string,
  mention_start int,
  mention_end int,
  given_type string,
  entity_class string,
  probability double,
  model_id string,
  metadata map<string,string>,
  entity string,
  batch string
) USING parquet PARTITIONED BY (batch);
