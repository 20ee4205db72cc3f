"""brat standoff: a `.txt` file, and a line for each annotation in the `.ann` file beside it."""

import re
from collections.abc import Callable, Iterator
from itertools import combinations

from sparkfcm.documents.raw_document import Mention, RawDocument, Relation
from sparkfcm.documents.schema import MAX_MENTIONS_PER_SENTENCE
from sparkfcm.errors import DocumentError
from sparkfcm.formats.offsets import (
    Quote,
    code_points,
    crlf_as_one,
    misquoted,
    utf16_units,
    with_bom,
)
from sparkfcm.formats.records import Format, Record, split_lines, whole_file

_RANGE = r"\d{1,9} +\d{1,9}"
_ENTITY = re.compile(rf"(T\S+)\s+(\S+)\s+({_RANGE}(?: *; *{_RANGE})*)(?:\s+(.*))?")
_RELATION = re.compile(r"R\S+\s+(\S+)\s+([^\s:]+):(\S+)\s+([^\s:]+):(\S+)(?:\t.*)?")
_EQUIVALENCE = re.compile(r"\*\s+(\S+)((?: +\S+){2,})(?:\t.*)?")
_UNREAD = re.compile(r"([EAMN#])\S*\s+\S.*")
_KINDS = {"E": "events", "A": "attributes", "M": "attributes", "N": "normalizations", "#": "notes"}


def parse(record: Record) -> RawDocument:
    raw = RawDocument(record.default_id(record.text), record.text)
    if not record.standoff.strip():
        return raw
    ann = re.sub(r"(?i)\.txt(\.gz)?$", ".ann", record.path)
    lines = [
        (f"{ann}:{number}", line.strip())
        for number, line in enumerate(split_lines(record.standoff), 1)
        if line.strip()
    ]
    entities = {source: found for source, line in lines if (found := _ENTITY.fullmatch(line))}
    mentions = _mentions(record.text, entities)
    starts = {mention.id: mention.start for mention in mentions}
    events = {line.split()[0] for _, line in lines if line.startswith("E")}
    raw.mentions, raw.relations = mentions, []
    for source, line in lines:
        if unread := _UNREAD.fullmatch(line):
            raw.skipped[_KINDS[unread[1]]] += 1
        elif source not in entities:
            for relation in _relations(source, line, starts):
                ends = {relation.subject, relation.object}
                if unknown := ends - starts.keys() - events:
                    raise DocumentError(f"no line defines {min(unknown)}", source=source)
                if ends & events:
                    raw.skipped["relations of events"] += 1
                else:
                    raw.relations.append(relation)
    raw.skipped["gaps within mentions"] += sum(found[3].count(";") for found in entities.values())
    if events or not mentions:
        raw.unlabel_if_empty()
    return raw


def _mentions(text: str, entities: dict[str, re.Match[str]]) -> list[Mention]:
    """A discontinuous span becomes one mention, from its first fragment to its last."""
    readings = [
        {source: _mention(text, found, convert) for source, found in entities.items()}
        for convert in (way(text) for way in (code_points, crlf_as_one, with_bom, utf16_units))
    ]
    best = max(readings, key=lambda reading: sum(fits for _, fits in reading.values()))
    for source, (mention, fits) in best.items():
        if not fits:
            quote = Quote(mention.id, (mention.start, mention.end), entities[source][4])
            raise DocumentError(misquoted(quote, text[mention.start : mention.end]), source=source)
    return [mention for mention, _ in best.values()]


def _mention(
    text: str, found: re.Match[str], convert: Callable[[int], int]
) -> tuple[Mention, bool]:
    """The mention by one way of counting, and whether it holds the text that its line quotes."""
    edges = [convert(int(offset)) for offset in re.findall(r"\d+", found[3])]
    covered = "".join(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
    fits = found[4] is None or "".join(found[4].split()) == "".join(covered.split())
    start, end = min(edges[::2]), max(edges[1::2])
    return Mention(found[1], start, end, found[2], unquoted=found[4] is None), fits


def _relations(source: str, line: str, starts: dict[str, int]) -> Iterator[Relation]:
    if found := _RELATION.fullmatch(line):
        label, role, first, _, second = found.groups()
        yield Relation(second, first, label) if role == "Arg2" else Relation(first, second, label)
    elif found := _EQUIVALENCE.fullmatch(line):
        members = sorted(set(found[2].split()), key=lambda name: (starts.get(name, 0), name))
        if len(members) > MAX_MENTIONS_PER_SENTENCE:
            reason = f"an equivalence has more than {MAX_MENTIONS_PER_SENTENCE:,} members"
            raise DocumentError(reason, source=source)
        pairs = combinations(members, 2) if members[1:] else [(members[0], members[0])]
        yield from (Relation(*pair, found[1]) for pair in pairs)
    else:
        expected = "expected a line such as `T1 PER 0 3 Ada` or `R1 works_for Arg1:T1 Arg2:T2`"
        raise DocumentError(f"{expected}, found {line[:40]!r}", source=source)


FORMAT = Format(parse, whole_file, (".txt", ".ann"))
