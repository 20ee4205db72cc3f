"""Name the tables in a Spark catalog, for other Spark SQL clients.

Once is enough: the names stand for the folders, so later batches show by themselves.

examples:
  ./spark-submit.sh --conf spark.sql.catalogImplementation=hive -- register tables --database news
"""

import argparse

from sparkfcm.errors import SparkfcmError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("tables", metavar="TABLES", help="the output of `extract`")
    add("--database", default="sparkfcm", metavar="NAME", help="default: %(default)s")
    add("--documents", metavar="DOCS", help="also register this output of `ingest`")


def run(args: argparse.Namespace) -> None:
    from sparkfcm.spark.io.tables.layouts import DOCS, TABLES
    from sparkfcm.spark.io.tables.store import Store
    from sparkfcm.spark.session import get_session
    from sparkfcm.spark.sql import views
    from sparkfcm.spark.sql.query import query_errors

    tables = Store.open(get_session(), args.tables, TABLES)
    documents = Store.open(tables.spark, args.documents, DOCS) if args.documents else None
    if not views.catalog_outlives_session(tables):
        raise SparkfcmError(
            "Spark's catalog is in memory, so no other client would see the tables. Run "
            "./spark-submit.sh --conf spark.sql.catalogImplementation=hive -- register ..."
        )
    with query_errors():
        print(*views.register_in_catalog(args.database, tables, documents), sep="\n")
