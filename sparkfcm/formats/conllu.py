"""CoNLL-U, the format of Universal Dependencies, with mentions as GUM and CorefUD mark them."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from conllu.exceptions import ParseException
from conllu.parser import parse_id_value

from sparkfcm.documents.raw_document import UNIVERSAL, RawDocument, Span, unescaped
from sparkfcm.documents.schema import ROOT
from sparkfcm.formats.conllu_entities import Brackets
from sparkfcm.formats.multiword import shared_out
from sparkfcm.formats.records import Format, Record, after_blank_lines, cut_before, split_lines
from sparkfcm.formats.token_spans import add_labels

_NEWDOC = re.compile(r"\s*#\s*newdoc\b")
_COMMENT = re.compile(r"^ *# *(newdoc id|meta::genre|global\.Entity) *=(.*)", re.MULTILINE)
_MISSING = "_"
_READ_NOTES = {_MISSING, "SpaceAfter", "Entity"}


class _Row(NamedTuple):
    down: int  # lines from the start of the record
    id: int | tuple[int, str, int]  # a word, or a range such as 2-3, or an empty node such as 2.1
    form: str
    lemma: str
    upos: str
    xpos: str
    head: str
    deprel: str
    misc: dict[str, str]
    unread: list[str]  # the names of the columns and notes that hold something we do not keep


def split(file: Record) -> Iterable[Record]:
    """A document runs from one `newdoc` to the next. Before the first, each sentence is one."""
    lines = split_lines(file.text)
    firsts = [i for i, line in enumerate(lines) if _NEWDOC.match(line)]
    firsts += after_blank_lines(lines[: min(firsts, default=len(lines))])
    records = cut_before(file, lines, firsts)
    return (record for record in records if any(map(_is_row, record.text.split("\n"))))


def parse(record: Record) -> RawDocument:
    comments = {name: value.strip() for name, value in _COMMENT.findall(record.text)}
    blocks = groupby(enumerate(record.text.split("\n")), key=lambda line: bool(line[1].strip()))
    sentences = [[_row(record, *line) for line in block if _is_row(line[1])] for _, block in blocks]
    raw = RawDocument("", "", domain=comments.get("meta::genre"), parse_scheme=UNIVERSAL)
    raw.tokens, raw.sentences = [], []
    brackets = Brackets(record, comments.get("global.Entity"))
    words: list[_Row] = []
    heads: list[int] = []
    lines, start = [], 0
    for rows in filter(None, sentences):
        sentence = [row for row in rows if isinstance(row.id, int)]
        heads += _heads(record, sentence, len(words))
        line, spans = _surface(record, rows, sentence)
        raw.tokens += [(start + first, start + last) for first, last in spans]
        raw.sentences.append((start, start + len(line)))
        lines.append(line)
        start += len(line) + 1
        for row in rows:
            before = len(words)
            if isinstance(row.id, int):
                words.append(row)
            elif row.id[1] == ".":
                raw.skipped["empty nodes"] += 1
            brackets.read(row.misc.get("Entity", ""), before, len(words) - 1, row.down)
    raw.text = "\n".join(lines)
    raw.doc_id = comments.get("newdoc id") or record.default_id(raw.text)
    _add_layers(raw, words, heads)
    raw.skipped.update(f"values of the column {name}" for word in words for name in word.unread)
    if (entities := brackets.finish(raw.skipped)) or "global.Entity" in comments:
        add_labels(raw, entities, None)
    if raw.skipped["mentions of empty nodes"]:
        raw.unlabel_if_empty()
    return raw


def _is_row(line: str) -> bool:
    return bool(line.strip()) and not line.lstrip().startswith("#")


def _row(record: Record, down: int, line: str) -> _Row:
    cells = [cell.strip() for cell in line.strip().split("\t" if "\t" in line.strip() else None)]
    try:
        number = parse_id_value(cells[0]) if len(cells) == 10 and cells[1] else None
    except (ParseException, ValueError):
        number = None
    if number is None:
        expected = "expected 10 columns between tabs, a word's number first"
        raise record.error(f"{expected}, found {len(cells)} in {line[:40]!r}", down)
    _, form, lemma, upos, xpos, feats, head, deprel, deps, misc = cells
    notes = dict(note.partition("=")[::2] for note in misc.split("|"))
    unread = [name for name, cell in (("FEATS", feats), ("DEPS", deps)) if cell != _MISSING]
    if not notes.keys() <= _READ_NOTES:
        unread.append("MISC")
    return _Row(down, number, unescaped(form), lemma, upos, xpos, head, deprel, notes, unread)


def _heads(record: Record, sentence: list[_Row], offset: int) -> Iterator[int]:
    """The heads that are given, counted from the start of the document."""
    tokens = {str(n + 1): offset + n for n in range(len(sentence))} | {"0": ROOT}
    for number, row in enumerate(sentence, 1):
        if row.id != number:
            reason = f"expected word {number}, found {row.id}; a blank line ends each sentence"
            raise record.error(reason, row.down)
        if row.head in tokens:
            yield tokens[row.head]
        elif row.head != _MISSING:
            raise record.error(f"the head {row.head!r} is no word of the sentence", row.down)


def _surface(record: Record, rows: list[_Row], sentence: list[_Row]) -> tuple[str, list[Span]]:
    """The sentence as it was written, and each word's stretch of it."""
    text, spans = "", list[Span]()
    for row in rows:
        first, kind, last = (row.id, "-", row.id) if isinstance(row.id, int) else row.id
        if kind == "." or last <= len(spans):
            continue
        if first != len(spans) + 1 or last > len(sentence):
            raise record.error(f"the range {first}-{last} does not precede its words", row.down)
        forms = [word.form for word in sentence[first - 1 : last]]
        for piece in shared_out(row.form, forms):
            spans.append((len(text), len(text) + len(piece)))
            text += piece
        text += " " * (row.misc.get("SpaceAfter") != "No")
    return text.rstrip(), spans


def _add_layers(raw: RawDocument, words: list[_Row], heads: list[int]) -> None:
    raw.words = [word.form for word in words]
    if any(word.lemma != _MISSING for word in words):
        raw.lemmas = [word.form if word.lemma == _MISSING else word.lemma for word in words]
    if all(word.upos != _MISSING for word in words):
        raw.pos = [word.upos for word in words]
    if any(word.xpos != _MISSING for word in words):
        raw.tags["xpos"] = [word.xpos for word in words]
    if len(heads) == len(words):
        raw.heads, raw.deps = heads, [word.deprel for word in words]
    elif heads:
        raw.skipped["partial parses"] += 1


FORMAT = Format(parse, split)
