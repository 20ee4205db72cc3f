"""CoNLL columns: a token per line, its word first and its entity tag last."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from sparkfcm.documents.raw_document import RawDocument
from sparkfcm.formats.records import Format, Record, after_blank_lines, cut_before, split_lines
from sparkfcm.formats.token_spans import Entity, add_labels

_DOCSTART = "-DOCSTART-"
_TAG = re.compile(r"O|[BIESLU](-.+)?")
_CHUNK = re.compile(r"O|[BIES]-(NP|VP|PP|ADJP|ADVP|SBAR|PRT|CONJP|INTJ|LST|UCP|[NVP]C)")
# A document's start or a comment, but not the word "#" with its tags.
_NOT_A_TOKEN = re.compile(rf"\s*{_DOCSTART}|# (\S+ = |(?!(.*\s)?({_TAG.pattern})\s*$))")
_COLUMN = re.compile(r"[^ \t]+")
_TYPED_TAG = re.compile(r"[BIESLU]-.")
_NUMBER_COLUMN = re.compile(r"\s*\d[\d.:-]*[ \t]+(?=\S+\s+\S)")
_MOSTLY = 0.8  # so that one damaged line does not change how the others are read
_FILLERS = ("_", "-", "-X-", "O")
_LABEL_STUDIO = " -X- _ "


def split(file: Record) -> Iterable[Record]:
    lines = _unnumbered(split_lines(file.text))
    firsts = [i for i, line in enumerate(lines) if line.lstrip().startswith(_DOCSTART)]
    # Label Studio writes one marker at the top of a file, and a blank line after each document.
    if len(firsts) < 2 or _LABEL_STUDIO in file.text:
        firsts += after_blank_lines(lines)
    records = cut_before(file, lines, firsts)
    return (record for record in records if any(map(_is_token, record.text.split("\n"))))


def _unnumbered(lines: list[str]) -> list[str]:
    """Without the first column, if all through the file it holds numbers and so is no word."""
    numbered = sum(1 for line in lines if _NUMBER_COLUMN.match(line))
    if not numbered or numbered <= _MOSTLY * sum(map(_is_token, lines)):
        return lines
    return [
        line[found.end() :] if (found := _NUMBER_COLUMN.match(line)) else line for line in lines
    ]


def parse(record: Record) -> RawDocument:
    sentences = [list(rows) for filled, rows in groupby(_rows(record), key=bool) if filled]
    raw = RawDocument.from_words("", [[row[0] for row in rows] for rows in sentences])
    raw.doc_id = record.default_id(raw.text)
    rows = [row for sentence in sentences for row in sentence]
    entities = _column_entities(sentences, -1)
    if all(len(row) == 4 and _CHUNK.fullmatch(row[2]) for row in rows):  # as in CoNLL-2003
        raw.tags = {"xpos": [row[1] for row in rows], "chunk": [row[2] for row in rows]}
    elif outer := _outer_entities(sentences, entities):
        entities = outer + entities
    else:
        unread = sum(cell not in _FILLERS for row in rows for cell in row[1:-1])
        raw.skipped["values of middle columns"] += unread
    add_labels(raw, entities, None)
    return raw


def _outer_entities(sentences: list[list[list[str]]], inner: list[Entity]) -> list[Entity]:
    """GermEval has two columns of tags, the last for the names within the other's."""
    rows = [row for sentence in sentences for row in sentence]
    if not all(len(row) == 3 and _is_entity_tag(row[1]) for row in rows):
        return []
    if any(rows[first][1] == "O" for first, _, _ in inner):
        return []
    return _column_entities(sentences, 1)


def _is_entity_tag(cell: str) -> bool:
    return cell == "O" or bool(_TYPED_TAG.match(cell) and not _CHUNK.fullmatch(cell))


def _column_entities(sentences: list[list[list[str]]], column: int) -> list[Entity]:
    entities: list[Entity] = []
    offset = 0
    for sentence in sentences:
        entities += _entities([row[column] for row in sentence], offset)
        offset += len(sentence)
    return entities


def _rows(record: Record) -> Iterator[list[str]]:
    """Each line's columns; none for a line between sentences."""
    width = 0
    for down, line in enumerate(record.text.split("\n")):
        if not _is_token(line):
            yield []
            continue
        row = _columns(line)
        if len(row) < 2 or not _TAG.fullmatch(row[-1]):
            expected = "expected a word and, last, a tag such as O, B-PER or I-PER"
            raise record.error(f"{expected}, found {line[:40]!r}", down)
        width = width or len(row)
        if len(row) != width:
            raise record.error(f"{len(row)} columns, where the lines above have {width}", down)
        yield row


def _columns(line: str) -> list[str]:
    """A type may hold spaces, as in "B-Job Title", and so may a word that a tab follows."""
    word, tab, rest = line.strip(" \t").partition("\t")
    row = [word.strip(" "), *_COLUMN.findall(rest)] if tab else _COLUMN.findall(line)
    if row[-1] == "O":
        return row
    tag = max((i for i in range(1, len(row)) if _TYPED_TAG.match(row[i])), default=len(row) - 1)
    if "\t" in rest and not _TYPED_TAG.match(rest.rpartition("\t")[2].strip()):
        return row  # a type does not run on past a tab
    return [*row[:tag], " ".join(row[tag:])]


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
