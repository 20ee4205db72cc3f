"""The arguments that name a job's inputs: stored documents, or files in some format."""

import argparse
import logging
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from sparkfcm.commands.console.flags import add_flags, add_max_rejected, settings_of
from sparkfcm.errors import SparkfcmError, UsageError
from sparkfcm.formats.options import FILES, IngestOptions

if TYPE_CHECKING:
    from sparkfcm.models.model import M
    from sparkfcm.spark.io.tables.store import Store
    from sparkfcm.spark.stages.held import Documents

logger = logging.getLogger(__name__)

_BATCHES_NAMED = 10
_USE_FORMAT = " To read files as they are, add --format, as in --format text."


def add_batch_option(
    parser: argparse.ArgumentParser, flag: str = "--batch", of: str = "DOCS"
) -> None:
    help_text = (
        f"read only this batch of {of}; may be repeated (default: all). "
        "With --format, the name of the files' batch"
    )
    parser.add_argument(flag, action="append", metavar="NAME", help=help_text)


def add_reading_flags(parser: argparse.ArgumentParser, *, required: bool = False) -> None:
    """`--format` and its kin. Unless it is `required`, the inputs are stored documents without."""
    add_flags(
        parser,
        "reading and annotation"
        if required
        else "reading files in place of DOCS, as `ingest` does",
        IngestOptions.offered(FILES),
        format={"required": required, "help": None},
        columns={"flag": "column", "type": renaming, "metavar": "OURS=THEIRS"},
    )
    add_max_rejected(parser.add_argument)


def renaming(text: str) -> tuple[str, str]:
    ours, _, theirs = text.partition("=")
    if not ours or not theirs:
        raise argparse.ArgumentTypeError(f"{text} is not OURS=THEIRS, as in text=body")
    return ours, theirs


def reading_options(args: argparse.Namespace) -> IngestOptions:
    return settings_of(IngestOptions, args, columns=dict(args.columns or ()))


def reads_files(args: argparse.Namespace) -> bool:
    """Whether the inputs are files. Stored documents are past the reach of the reading flags."""
    if not args.format and any(
        vars(args)[name] is not None for name in IngestOptions.offered(FILES)
    ):
        raise UsageError(
            "the flags for reading files go with --format; DOCS have been read already"
        )
    return bool(args.format)


def batch_of_files(batches: list[str] | None) -> str:
    if len(batches or ()) > 1:
        raise UsageError("with --format the files are one batch, so give --batch once")
    return batches[0] if batches else "default"


def open_documents(
    args: argparse.Namespace,
    inputs: Sequence[str],
    batches: list[str] | None,
    *,
    or_pairs: bool = False,
    **annotation: Any,
) -> "Documents":
    """Some batches of a store or, given `--format`, the documents of files, annotated once.

    `annotation` changes the reading options, as `parse=False` does for a job that needs no parse.
    """
    if not reads_files(args):
        return _announced(open_store(inputs, or_pairs=or_pairs).select(batches), inputs[0])
    from sparkfcm.spark.session import get_session
    from sparkfcm.spark.stages.held import hold_files

    options, batch = reading_options(args).replace(**annotation), batch_of_files(batches)
    return hold_files(get_session(), inputs, options, batch, args.max_rejected)


def open_store(inputs: Sequence[str], *, or_pairs: bool = False) -> "Store":
    if len(inputs) > 1:
        raise UsageError(f"give one folder of documents, not {len(inputs):,} inputs.{_USE_FORMAT}")
    from sparkfcm.spark.io.tables.layouts import DOCS, PAIRS
    from sparkfcm.spark.io.tables.store import Store
    from sparkfcm.spark.session import get_session

    accepted = (DOCS, PAIRS) if or_pairs else (DOCS,)
    return Store.open(get_session(), inputs[0], *accepted, remedy=_USE_FORMAT)


def _announced(store: "Store", where: str) -> "Store":
    """Say which batches will be read."""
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
