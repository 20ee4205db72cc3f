"""Query the tables that `extract` wrote.

The tables are facts, document_facts, relations, entities, rejected, versions and runs;
--documents adds documents.

examples:
  sparkfcm sql tables "SELECT relation, count(*) AS n FROM relations GROUP BY 1 ORDER BY n DESC"
  sparkfcm sql tables "SELECT * FROM relations WHERE probability > 0.9" --format csv > sure.csv
  sparkfcm sql tables "DESCRIBE entities"
"""

import argparse
import sys

from sparkfcm.errors import SparkfcmError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("tables", metavar="TABLES", help="the output of `extract`")
    parser.add_argument("query", metavar="QUERY", help="one Spark SQL query")
    parser.add_argument("--documents", metavar="DOCS", help="also query this output of `ingest`")
    parser.add_argument(
        "--format",
        choices=["table", "csv", "json"],
        default="table",
        help="json is one object a line (default: table)",
    )


def run(args: argparse.Namespace) -> None:
    from sparkfcm.commands.console import rows
    from sparkfcm.spark.io.tables.layouts import DOCS, TABLES
    from sparkfcm.spark.io.tables.store import Store
    from sparkfcm.spark.session import get_session
    from sparkfcm.spark.sql import query

    store = Store.open(get_session(), args.tables, TABLES)
    documents = Store.open(store.spark, args.documents, DOCS) if args.documents else None
    try:
        result = query.run_query(store, args.query, documents)
        if args.format == "json":
            rows.write_json(query.json_rows(result), sys.stdout)
        else:
            write = rows.write_csv if args.format == "csv" else rows.write_table
            numeric = query.numeric_columns(result)
            write(result.columns, numeric, query.text_rows(result), sys.stdout)
    except SparkfcmError as error:  # Spark's message may quote a stored value
        raise SparkfcmError(rows.visible(str(error))) from None
