"""The demo's corpus: model-labelled sentences about invented people and companies."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

LABELLED = Path(__file__).with_name("labelled.txt")
UNSEEN = Path(__file__).with_name("unseen.txt")  # raw texts with new names, one a line

_TYPES = {"<": "PERSON", "[": "ORG", "{": "PLACE"}
_MENTION = re.compile(r"(<.+?>|\[.+?\]|\{.+?\})")


def labelled_records() -> Iterator[dict[str, Any]]:
    """Yield each labelled sentence as a record of `ingest --format jsonl`."""
    for number, line in enumerate(LABELLED.read_text(encoding="utf-8").splitlines(), start=1):
        if line and not line.startswith("#"):
            yield {"doc_id": f"line-{number}", **_parse(line)}


def _parse(line: str) -> dict[str, Any]:
    sentence, _, links = line.partition(" | ")
    text, *pieces = _MENTION.split(sentence)
    mentions = []
    for number, (marked, after) in enumerate(zip(pieces[::2], pieces[1::2], strict=True), start=1):
        name, kind = marked[1:-1], _TYPES[marked[0]]
        mentions.append(
            {"id": f"m{number}", "start": len(text), "end": len(text + name), "type": kind}
        )
        text += name + after
    relations = [
        {"subject": f"m{first}", "object": f"m{second}", "label": label}
        for first, label, second in (link.split() for link in links.split(",") if link)
    ]
    return {"text": text, "mentions": mentions, "relations": relations}
