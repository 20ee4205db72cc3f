"""The toy corpus as input files that need no spaCy."""

import json

import numpy as np
from builders import WORDS, toy_documents


def write_toy_vectors(path):
    rows = np.random.default_rng(0).normal(size=(len(WORDS), 20)).round(3).astype(str)
    path.write_text(
        "".join(f"{word} {' '.join(row)}\n" for word, row in zip(WORDS, rows, strict=True))
    )


def write_toy_jsonl(path):
    """Of its 240 documents, 80 have a `works_for`, 40 a `based_in` and 40 a `spouse`."""
    with path.open("w") as file:
        for row in toy_documents():
            record = {name: row[name] for name in ("doc_id", "text", "lemmas", "pos", "heads")}
            record |= {name: row[name] for name in ("deps", "ner")}
            starts, ends = row["token_starts"].tolist(), row["token_ends"].tolist()
            record["tokens"] = list(zip(starts, ends, strict=True))
            record["mentions"] = [
                {"id": name, "start": start, "end": end, "type": kind}
                for name, start, end, _, _, _, kind, *_ in row["mentions"]
            ]
            record["relations"] = [
                {"subject": subject, "object": object, "label": label}
                for subject, object, label, _ in row["relations"]
            ]
            print(json.dumps(record), file=file)
