"""The names that SQL sees: for one session, or in a catalog for every client."""

import re

from sparkfcm.errors import UsageError
from sparkfcm.spark.io.storage import escape_glob
from sparkfcm.spark.io.tables.layouts import Table
from sparkfcm.spark.io.tables.store import Store
from sparkfcm.spark.io.tables.writer import write_empty_batch
from sparkfcm.spark.sql.facts import fact_views


def register(tables: Store, documents: Store | None = None) -> list[str]:
    """Make temporary views that hold one whole run of each batch, and return their names."""
    shown = _public_tables(tables, documents)
    for store, table in shown:
        store.read(table.name).createOrReplaceTempView(table.name)
    for name, query in (queries := fact_views()).items():
        tables.spark.sql(f"CREATE OR REPLACE TEMP VIEW {name} AS {query}")
    return [*(table.name for _, table in shown), *queries]


def register_in_catalog(database: str, tables: Store, documents: Store | None = None) -> list[str]:
    """Make lasting views in `database`, and return their names.

    A view lists its folder at each query, where a partitioned table would have to be repaired
    after each new batch.
    """
    if not re.fullmatch(r"\w+(\.\w+)?", database, re.ASCII):
        raise UsageError(f"{database!r} cannot name a database. Use letters, digits and '_'.")
    quoted = ".".join(f"`{part}`" for part in database.split("."))
    queries = {}
    for store, table in _public_tables(tables, documents):
        write_empty_batch(store.folder, table)  # format 1 lacks a table and some columns
        queries[table.name] = _folder_query(store, table)
    queries |= fact_views(f"{quoted}.")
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
