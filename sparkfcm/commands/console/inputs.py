"""The arguments that name stored inputs, for every job that reads them."""

import argparse
import logging
from typing import TYPE_CHECKING

from sparkfcm.errors import SparkfcmError

if TYPE_CHECKING:
    from sparkfcm.models.model import M
    from sparkfcm.spark.io.tables.store import Store

logger = logging.getLogger(__name__)

_BATCHES_NAMED = 10


def add_batch_option(
    parser: argparse.ArgumentParser, flag: str = "--batch", of: str = "DOCS"
) -> None:
    help_text = f"read only this batch of {of}; may be repeated (default: all)"
    parser.add_argument(flag, action="append", metavar="NAME", help=help_text)


def open_documents(where: str, batches: list[str] | None, *, or_pairs: bool = False) -> "Store":
    """Open a store, and say which batches will be read."""
    from sparkfcm.spark.io.tables.layouts import DOCS, PAIRS
    from sparkfcm.spark.io.tables.store import Store
    from sparkfcm.spark.session import get_session

    accepted = (DOCS, PAIRS) if or_pairs else (DOCS,)
    store = Store.open(get_session(), where, *accepted).select(batches)
    names = store.batches
    if not names:
        raise SparkfcmError(f"{where} has no batches")
    unnamed = len(names) - _BATCHES_NAMED
    earlier = f"{unnamed} earlier batches and " if unnamed > 0 else ""
    logger.info("Reading %s: %sbatch %s", where, earlier, ", ".join(names[-_BATCHES_NAMED:]))
    return store


def optional_model(where: str | None, kind: "type[M]") -> "M | None":
    from sparkfcm.spark.io.models import open_model
    from sparkfcm.spark.session import get_session

    return None if where is None else open_model(get_session(), where, kind)
