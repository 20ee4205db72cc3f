"""The queries behind the views `document_facts` and `facts`. docs/sql.md says what they mean."""

from sparkfcm.documents.names import FOLDS, PRONOUNS

_LATEST = """
named AS (
  SELECT
    batch,
    -- Batches are of one series if their names differ only in numbers, as dates do.
    regexp_replace(batch, '[0-9]+', '0') AS series,
    transform(regexp_extract_all(batch, '[0-9]+', 0), digits -> lpad(digits, 100, '0')) AS numbers,
    coalesce(get_json_object(settings, '$.ingested_at'), '') AS ingested_at,
    coalesce(double(get_json_object(settings, '$.fact_threshold')), 0.5) AS threshold
  FROM {prefix}runs
), timed AS (
  -- A day that was ingested late still comes before the days that follow it.
  SELECT *, min(ingested_at) OVER (PARTITION BY series ORDER BY numbers DESC, batch DESC) AS since
  FROM named
), places AS (
  SELECT batch, threshold, row_number() OVER (ORDER BY since, series, numbers, batch) AS place
  FROM timed
), seen AS (
  SELECT batch, doc_id FROM {prefix}versions
  -- A batch of format 1 may have no versions, and then its rows are all that tells of them.
  UNION ALL SELECT batch, doc_id FROM {prefix}relations
  UNION ALL SELECT batch, doc_id FROM {prefix}entities
  WHERE batch IN (SELECT batch FROM {prefix}runs WHERE format_version = 1)
), latest AS (
  SELECT doc_id, max(place) AS latest_place FROM seen JOIN places USING (batch) GROUP BY doc_id
)"""

_STATED = """
identified AS (
  SELECT batch, doc_id, relation, symmetric, probability, sentence_text, subject, object
  -- As plain columns, Spark would copy these long expressions to every place that uses them.
  FROM {prefix}relations LATERAL VIEW stack(1, {subject}, {object}) AS subject, object
  WHERE coalesce(assertion, 'asserted') = 'asserted'
), ordered AS (
  SELECT
    * EXCEPT (subject, object),
    if(symmetric, least(subject, object), subject) AS subject,
    if(symmetric, greatest(subject, object), object) AS object
  FROM identified
  -- This also leaves out a pronoun, whose entity is null.
  WHERE subject.entity != object.entity
    OR subject.entity = object.entity AND subject.type != object.type
), stated AS (
  SELECT
    batch, place, threshold, doc_id, place = latest_place AS is_latest, probability, sentence_text,
    subject.entity AS subject_entity, relation, object.entity AS object_entity,
    subject.type AS subject_type, object.type AS object_type,
    xxhash64(subject.entity, relation, object.entity) AS fact_hash
  FROM ordered JOIN places USING (batch) JOIN latest USING (doc_id)
)"""

_DOCUMENT_FACTS = """
SELECT batch, doc_id, subject_entity, relation, object_entity, max(probability) AS probability
FROM stated WHERE is_latest AND probability > threshold GROUP BY ALL
"""

# The hash comes first only because it makes sorting quick.
_FACT = "fact_hash, subject_entity, relation, object_entity, subject_type, object_type"

# Earlier versions of documents are weighed too, apart from the latest, but only for `first_batch`.
_FACTS = rf""", by_document AS (
  SELECT
    {_FACT}, batch, place, threshold, doc_id, is_latest,
    count(*) AS mentions, max(struct(probability, sentence_text)) AS best
  -- One shuffle serves this step and the next three.
  FROM (SELECT * FROM stated DISTRIBUTE BY fact_hash)
  GROUP BY {_FACT}, batch, place, threshold, doc_id, is_latest
), copies AS (
  SELECT *, row_number() OVER (
    PARTITION BY {_FACT}, is_latest,
      xxhash64(replace(replace(replace(lower(best.sentence_text), ' '), '\r'), '\n'))
    ORDER BY best.probability DESC, place
  ) AS copy
  FROM by_document
), weighed AS (
  -- The chance that not all sentences up to this batch are wrong. A sum of logarithms is a product.
  SELECT *, greatest(best.probability, round(1 - exp(
    sum(if(copy = 1, ln(greatest(1 - best.probability, 1e-300)), 0))
    OVER (PARTITION BY {_FACT}, is_latest ORDER BY place)
  ), 12)) AS so_far
  FROM copies
), combined AS (
  SELECT
    {_FACT},
    sum(mentions) FILTER (WHERE is_latest) AS mentions,
    count_if(is_latest) AS documents,
    max(struct(best.probability, doc_id, best.sentence_text)) FILTER (WHERE is_latest) AS example,
    max(so_far) FILTER (WHERE is_latest) AS probability,
    min_by(batch, place) FILTER (WHERE so_far > threshold) AS first_batch,
    max_by(batch, place) FILTER (WHERE is_latest) AS last_batch
  FROM weighed
  GROUP BY {_FACT}
  HAVING bool_or(is_latest AND so_far > threshold)
), spellings AS (
  SELECT entity, type, name, count(*) AS uses
  FROM identified LATERAL VIEW inline(array(subject, object)) AS entity, type, name
  GROUP BY entity, type, name
), usual AS (
  SELECT entity, type, min_by(name, struct(-uses, length(name), name)) AS name
  FROM spellings GROUP BY entity, type
)
SELECT
  s.name AS subject, relation, o.name AS object, mentions, documents,
  example.probability AS best_probability,
  example.sentence_text AS example_sentence,
  example.doc_id AS example_doc_id,
  subject_entity, object_entity, subject_type, object_type, probability, first_batch, last_batch
FROM combined
LEFT JOIN usual s ON s.entity = subject_entity AND s.type <=> subject_type
LEFT JOIN usual o ON o.entity = object_entity AND o.type <=> object_type
"""


def fact_views(prefix: str = "") -> dict[str, str]:
    """Each view's query, over the tables whose names start with `prefix`."""
    ends = {end: _argument(end) for end in ("subject", "object")}
    shared = f"WITH {_LATEST},{_STATED}".format(prefix=prefix, **ends)
    return {"document_facts": shared + _DOCUMENT_FACTS, "facts": shared + _FACTS}


def _argument(end: str) -> str:
    """A row of format 1 has no entities, so its names are folded here."""
    text = f"{end}_text"
    folded = f"lower({text})"
    for pattern, replacement in FOLDS:
        folded = f"regexp_replace({folded}, {_literal(f'(?U){pattern}')}, {_literal(replacement)})"
    is_pronoun = f"{text} IN ({', '.join(map(_literal, PRONOUNS))})"
    by_name = f"if({is_pronoun}, NULL, coalesce(nullif(trim({folded}), ''), {text}))"
    return (
        f"named_struct('entity', coalesce({end}_entity, {by_name}), 'type', {end}_type, "
        f"'name', coalesce({end}_name, {text}))"
    )


def _literal(text: str) -> str:
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"
