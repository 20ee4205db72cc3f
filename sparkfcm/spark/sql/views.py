"""The names that SQL sees: for one session, or in a catalog for every client."""

import re

from sparkfcm.errors import UsageError
from sparkfcm.spark.io.storage import escape_glob
from sparkfcm.spark.io.tables.layouts import Table
from sparkfcm.spark.io.tables.store import Store
from sparkfcm.spark.io.tables.writer import write_empty_batch

_FACTS = """
WITH named AS (
  SELECT
    batch,
    -- Batches are of one series if their names differ only in numbers, as dates do.
    regexp_replace(batch, '[0-9]+', '0') AS series,
    transform(regexp_extract_all(batch, '[0-9]+', 0), digits -> lpad(digits, 100, '0')) AS numbers,
    coalesce(get_json_object(settings, '$.ingested_at'), '') AS ingested_at
  FROM {prefix}runs
), timed AS (
  -- A day that was ingested late still comes before the days that follow it.
  SELECT *, min(ingested_at) OVER (PARTITION BY series ORDER BY numbers DESC, batch DESC) AS since
  FROM named
), places AS (
  SELECT batch, row_number() OVER (ORDER BY since, series, numbers, batch) AS place FROM timed
), seen AS (
  SELECT batch, doc_id FROM {prefix}versions
  -- A batch of format 1 may have no versions, and then its rows are all that tells of them.
  UNION ALL SELECT batch, doc_id FROM {prefix}relations
  UNION ALL SELECT batch, doc_id FROM {prefix}entities
  WHERE batch IN (SELECT batch FROM {prefix}runs WHERE format_version = 1)
), latest AS (
  SELECT doc_id, max_by(batch, place) AS batch FROM seen JOIN places USING (batch) GROUP BY doc_id
), stated AS (
  SELECT
    if(symmetric, least(subject_text, object_text), subject_text) AS subject,
    relation,
    if(symmetric, greatest(subject_text, object_text), object_text) AS object,
    doc_id, probability, sentence_text
  FROM {prefix}relations JOIN latest USING (batch, doc_id)
)
SELECT
  subject, relation, object,
  count(*) AS mentions,
  count(DISTINCT doc_id) AS documents,
  max(probability) AS best_probability,
  max(struct(probability, doc_id, sentence_text)).sentence_text AS example_sentence,
  max(struct(probability, doc_id, sentence_text)).doc_id AS example_doc_id
FROM stated
GROUP BY subject, relation, object
"""


def register(tables: Store, documents: Store | None = None) -> list[str]:
    """Make temporary views that hold one whole run of each batch, and return their names."""
    shown = _public_tables(tables, documents)
    for store, table in shown:
        store.read(table.name).createOrReplaceTempView(table.name)
    tables.spark.sql(f"CREATE OR REPLACE TEMP VIEW facts AS {_FACTS.format(prefix='')}")
    return [*(table.name for _, table in shown), "facts"]


def register_in_catalog(database: str, tables: Store, documents: Store | None = None) -> list[str]:
    """Make lasting views in `database`, and return their names.

    A view lists its folder at each query, where a partitioned table would have to be repaired
    after each new batch.
    """
    if not re.fullmatch(r"\w+(\.\w+)?", database, re.ASCII):
        raise UsageError(f"{database!r} cannot name a database. Use letters, digits and '_'.")
    quoted = ".".join(f"`{part}`" for part in database.split("."))
    queries = {
        table.name: _folder_query(store, table)
        for store, table in _public_tables(tables, documents)
    }
    queries["facts"] = _FACTS.format(prefix=f"{quoted}.")
    versions = tables.layout.table("versions")
    if not tables.folder.table(versions).exists():  # as in format 1
        write_empty_batch(tables.folder, versions)
    tables.spark.sql(f"CREATE DATABASE IF NOT EXISTS {quoted}")
    for name, query in queries.items():
        tables.spark.sql(f"CREATE OR REPLACE VIEW {quoted}.{name} AS {query}")
    return [f"{database}.{name}" for name in queries]


def catalog_outlives_session(store: Store) -> bool:
    spark = store.spark
    in_memory = spark.conf.get("spark.sql.catalogImplementation") == "in-memory"
    return not in_memory or spark.catalog.currentCatalog() != "spark_catalog"


def _public_tables(tables: Store, documents: Store | None) -> list[tuple[Store, Table]]:
    stores = [tables, documents] if documents else [tables]
    return [(store, table) for store in stores for table in store.layout.tables if table.is_public]


def _folder_query(store: Store, table: Table) -> str:
    not_a_glob = escape_glob(store.folder.table(table).uri)
    columns = ", ".join(f"`{name}`" for name in ("batch", *table.schema.names))
    return f"SELECT {columns} FROM parquet.`{not_a_glob.replace('`', '``')}`"
