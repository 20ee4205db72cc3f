"""The limit on bad documents, which `ingest` and `extract` share."""

import argparse
from collections.abc import Callable

from sparkfcm.formats.options import MAX_REJECTED


def add_max_rejected(add_argument: Callable[..., argparse.Action]) -> None:
    add_argument(
        "--max-rejected",
        type=share,
        default=MAX_REJECTED,
        metavar="SHARE",
        help="fail a batch if more of its documents than this are bad, as in 5%% or 0.05 "
        "(default: %(default)s)",
    )


def share(text: str) -> float:
    value = float(text[:-1]) / 100 if text.endswith("%") else float(text)
    if not 0 <= value <= 1:
        raise argparse.ArgumentTypeError(f"{text} is not a share such as 5% or 0.05")
    return value
