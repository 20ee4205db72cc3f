"""SemEval-2010 Task 8: a numbered sentence with two marked nominals, then maybe its label."""

import re
from collections.abc import Iterable

from sparkfcm.documents.raw_document import Mention, RawDocument, Relation
from sparkfcm.errors import DocumentError
from sparkfcm.formats.records import Format, Record, cut_before, split_lines

_ITEM = re.compile(r"\s*(\d+)\s+(\S.*)")
_MARKER = re.compile(r"(</?e[12]>)")
_COMMENT = re.compile(r"(?i)\s*comment\w*\s*:\s*\S")
_LABEL = re.compile(r"([^()<>]+)\(\s*(e[12])\s*,\s*(e[12])\s*\)|([^()<>\s]+)")


def split(file: Record) -> Iterable[Record]:
    lines = split_lines(file.text)
    return cut_before(file, lines, (i for i, line in enumerate(lines) if _ITEM.match(line)))


def parse(record: Record) -> RawDocument:
    first, *rest = record.text.split("\n")
    item = _ITEM.match(first)
    if not item:
        raise DocumentError(f"expected a number, a tab and a quoted sentence, found {first[:40]!r}")
    raw = _marked_sentence(item[1], item[2].strip())
    labels = [
        (down, line.strip())
        for down, line in enumerate(rest, 1)
        if line.strip() and not line.lstrip().lower().startswith("comment")
    ]
    if len(labels) > 1:
        down, line = labels[1]
        raise record.error(f"expected a comment or the next sentence, found {line[:40]!r}", down)
    raw.skipped["comments"] += sum(bool(_COMMENT.match(line)) for line in rest)
    if labels:
        raw.relations = [_relation(record, *labels[0])]
        raw.labelled_pairs = "listed"
    return raw


def _marked_sentence(number: str, marked: str) -> RawDocument:
    if marked.startswith('"') and marked.endswith('"'):
        marked = marked[1:-1]
    parts = _MARKER.split(marked)
    if sorted(parts[1::2]) != ["</e1>", "</e2>", "<e1>", "<e2>"]:
        raise DocumentError("the sentence needs one <e1>...</e1> and one <e2>...</e2>", number)
    offsets = {parts[i]: sum(map(len, parts[:i:2])) for i in range(1, len(parts), 2)}
    mentions = [Mention(e, offsets[f"<{e}>"], offsets[f"</{e}>"]) for e in ("e1", "e2")]
    text = "".join(parts[::2])
    return RawDocument(number, text, sentences=[(0, len(text))], mentions=mentions)


def _relation(record: Record, down: int, line: str) -> Relation:
    label = _LABEL.fullmatch(line)
    if not label:
        expected = "expected a label such as Cause-Effect(e2,e1) or Other"
        raise record.error(f"{expected}, found {line[:40]!r}", down)
    if label[4]:
        return Relation("e1", "e2", label[4])
    return Relation(label[2], label[3], label[1].strip())


FORMAT = Format(parse, split)
