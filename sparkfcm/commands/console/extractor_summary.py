"""An extractor's held-out scores, as `train` and `inspect` print them."""

import textwrap
from collections.abc import Mapping
from typing import Any

from sparkfcm.commands.console.rows import print_table


def print_extractor_summary(summary: Mapping[str, Any]) -> None:
    print(
        f"Extractor {summary['model_id']}: {summary['entity_classes']} entity classes, "
        f"{summary['labels']} relations, threshold {summary['threshold']:g}.\n\n"
        f"End to end, on {summary['held_out_sentences']:,} held-out sentences:"
    )
    rows = [
        [name, *(100 * score[measure] for measure in ("precision", "recall", "f1")), score["gold"]]
        for name in ("mentions", "relations")
        if (score := summary[name])
    ]
    print_table(["", "precision", "recall", "F1", "gold"], rows, decimals=1)
    if facts := summary["facts"]:
        print(
            f"By document, with the mentions given, the F1 for {facts['gold']:,} facts is "
            f"{100 * facts['f1']:.1f}, over the probability {summary['fact_threshold']:g}."
        )
    elif (given := summary["given_mentions_f1"]) is not None:
        print(f"With the mentions given, the relations' F1 is {100 * given:.1f}.")
    if window := summary["window"]:
        print(f"It pairs mentions up to {window} sentence{'s' * (window > 1)} apart (--window).")
    if summary["teacher"]:
        _print_teacher(summary)
    if summary["advice"]:
        print("\nWhat would most improve it:")
    for advice in summary["advice"]:
        print(textwrap.fill(advice, 100, initial_indent="- ", subsequent_indent="  "))


def _print_teacher(summary: Mapping[str, Any]) -> None:
    teacher, distillation = summary["teacher"], summary["distillation"]
    print(
        f"\nThe teacher is {teacher['encoder']}, in {teacher['precision']}. With the mentions "
        f"given, its F1 is {100 * teacher['given_mentions_f1']:.1f}."
    )
    if not teacher["relations"]:
        return
    models = {"teacher (--accurate)": teacher}
    if distillation:
        models |= {name: distillation[name] for name in ("student", "undistilled")}
    else:
        models["fast model"] = summary
    rows = [
        [name, *(100 * scores[kind]["f1"] for kind in ("mentions", "relations"))]
        for name, scores in models.items()
    ]
    print_table(["", "mentions' F1", "relations' F1"], rows, decimals=1)
    print(f"{teacher['reread_share'] or 0:.0%} of the held-out sentences pass the screen.")
    if distillation:
        print(
            f"The student learnt from {distillation['sentences']:,} sentences that the teacher "
            f"labelled. The {distillation['kept']} model was kept."
        )
