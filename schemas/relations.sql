-- Format version 2. Written by scripts/write_schemas.py.
CREATE TABLE relations (
  doc_id string,
  sentence_index int,
  relation string,
  probability double,
  subject_id string,
  subject_text string,
  subject_type string,
  subject_start int,
  subject_end int,
  object_id string,
  object_text string,
  object_type string,
  object_start int,
  object_end int,
  symmetric boolean,
  evidence_word string,
  sentence_text string,
  model_id string,
  metadata map<string,string>,
  batch string
) USING parquet PARTITIONED BY (batch);
