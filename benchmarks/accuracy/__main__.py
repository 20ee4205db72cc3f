"""Print one table of accuracy, ours beside the paper's."""

import argparse
from pathlib import Path

from benchmarks.accuracy import (
    assertion,
    documents,
    extractor,
    fcm_paper,
    floors,
    fm_paper,
    mentions,
    teacher,
    workers,
)
from benchmarks.accuracy.bench import Bench
from benchmarks.corpora import Corpora
from sparkfcm.features.mention_types import BROWN, WORDNET

TABLES = {
    "bc5cdr": documents.bc5cdr,
    "extractor": extractor.extractor,
    "teacher": teacher.teacher,
    "assertion": assertion.assertion,
    "floors": floors.floors,
    "fcm-3": fcm_paper.table_3,
    "fcm-4": fcm_paper.table_4,
    "fcm-5": fcm_paper.table_5,
    "fcm-6": fcm_paper.table_6,
    "fm": fm_paper.tables_2_and_4,
    "fm-curves": fm_paper.curves,
    "fm-factors": fm_paper.factors,
    "mentions": mentions.mentions,
    "end-to-end": mentions.end_to_end,
    "workers": workers.workers,
}


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.accuracy",
        description=__doc__,
        epilog="\n".join(f"{name:12} {table.__doc__}" for name, table in TABLES.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("table", choices=TABLES, metavar="TABLE", help="one of those below")
    Corpora.add_arguments(parser)
    add("--wordnet", metavar="FOLDER", help="a WordNet 3 folder, for the rows with supersenses")
    add("--brown", metavar="FILE", help="a Brown paths file, for the row with clusters")
    add("--seeds", type=int, default=5, metavar="N", help="default: %(default)s")
    add("--log", type=Path, metavar="FILE", help="append each run's scores, as JSON Lines")
    args = parser.parse_args()
    lexicons = {WORDNET: args.wordnet, BROWN: args.brown}
    TABLES[args.table](Bench(Corpora.of(args), lexicons, range(args.seeds), args.log))


if __name__ == "__main__":
    main()
