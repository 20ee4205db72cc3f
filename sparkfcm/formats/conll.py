"""CoNLL columns: a token per line, its word first and its entity tag last."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from sparkfcm.documents.draft import Draft
from sparkfcm.formats.records import Format, Record, after_blank_lines, cut_before, split_lines
from sparkfcm.formats.token_spans import Entity, add_labels

_DOCSTART = "-DOCSTART-"
_TAG = re.compile(r"O|[BIESLU](-.+)?")
_CHUNK = re.compile(r"O|[BIES]-(NP|VP|PP|ADJP|ADVP|SBAR|PRT|CONJP|INTJ|LST|UCP|[NVP]C)")
# A document's start or a comment, but not the word "#" with its tags.
_NOT_A_TOKEN = re.compile(rf"\s*{_DOCSTART}|# (\S+ = |(?!(.*\s)?({_TAG.pattern})\s*$))")
_COLUMN = re.compile(r"[^ \t]+")


def split(file: Record) -> Iterable[Record]:
    lines = split_lines(file.text)
    firsts = [i for i, line in enumerate(lines) if line.lstrip().startswith(_DOCSTART)]
    records = cut_before(file, lines, firsts or after_blank_lines(lines))
    return (record for record in records if any(map(_is_token, record.text.split("\n"))))


def parse(record: Record) -> Draft:
    sentences = [list(rows) for filled, rows in groupby(_rows(record), key=bool) if filled]
    draft = Draft.from_words("", [[row[0] for row in rows] for rows in sentences])
    draft.doc_id = record.default_id(draft.text)
    rows = [row for sentence in sentences for row in sentence]
    if all(len(row) == 4 and _CHUNK.fullmatch(row[2]) for row in rows):  # as in CoNLL-2003
        draft.tags = {"xpos": [row[1] for row in rows], "chunk": [row[2] for row in rows]}
    entities: list[Entity] = []
    offset = 0
    for sentence in sentences:
        entities += _entities([row[-1] for row in sentence], offset)
        offset += len(sentence)
    add_labels(draft, entities, None)
    return draft


def _rows(record: Record) -> Iterator[list[str]]:
    """Each line's columns; none for a line between sentences."""
    width = 0
    for down, line in enumerate(record.text.split("\n")):
        if not _is_token(line):
            yield []
            continue
        # Between tabs a word may hold spaces, as in "New York".
        word, tab, rest = line.strip(" \t").partition("\t")
        row = [word.strip(" "), *_COLUMN.findall(rest)] if tab else _COLUMN.findall(line)
        if len(row) < 2 or not _TAG.fullmatch(row[-1]):
            expected = "expected a word and, last, a tag such as O, B-PER or I-PER"
            raise record.error(f"{expected}, found {line[:40]!r}", down)
        width = width or len(row)
        if len(row) != width:
            raise record.error(f"{len(row)} columns, where the lines above have {width}", down)
        yield row


def _is_token(line: str) -> bool:
    return bool(line.strip()) and not _NOT_A_TOKEN.match(line)


def _entities(tags: list[str], offset: int) -> list[Entity]:
    """Reads IOB1, IOB2, BIOES and BILOU alike: only I, E or L can go on with an open entity."""
    entities: list[Entity] = []
    open_type = None
    for token, tag in enumerate(tags, offset):
        position, kind = tag[0], tag[2:] or "ENTITY"
        if position in "IEL" and kind == open_type:
            entities[-1] = (entities[-1][0], token, kind)
        elif position != "O":
            entities.append((token, token, kind))
        open_type = kind if position in "BI" else None
    return entities


FORMAT = Format(parse, split)
