"""PubTator: a title, an abstract, and then a line for each mention and for each fact."""

import re
from collections.abc import Callable, Iterator

from sparkfcm.documents.raw_document import Fact, Mention, RawDocument
from sparkfcm.formats import offsets
from sparkfcm.formats.curated import add_mentions, new_document, with_file_labels
from sparkfcm.formats.records import Format, Record, cut_before, split_lines

_PASSAGE = re.compile(r"\s*([^|\t]+)\|([ta])\|(.*)")
_MENTION = re.compile(r"[^\t|]+\t *\d+ *\t *\d+ *\t")
_FACT = re.compile(r"[^\t|]+\t[^\t]*[^\t\d ][^\t]*\t[^\t]+\t[^\t]")


def split(file: Record) -> Iterator[Record]:
    lines = split_lines(file.text)
    mentions, facts = (any(map(kind.match, lines)) for kind in (_MENTION, _FACT))
    file = with_file_labels(file, mentions=mentions, relations=False, facts=facts)
    titles = (i for i, line in enumerate(lines) if (p := _PASSAGE.match(line)) and p[2] == "t")
    yield from cut_before(file, lines, titles)


def parse(record: Record) -> RawDocument:
    lines = [(down, line) for down, line in enumerate(record.text.split("\n")) if line.strip()]
    down, line = lines.pop(0)
    if not (title := _PASSAGE.match(line)) or title[2] != "t":
        raise record.error(f"expected a title, as in 123|t|Some words, found {line[:40]!r}", down)
    raw = new_document(record, title[1].strip(), title[3])
    if lines and (abstract := _PASSAGE.match(lines[0][1])) and abstract[1].strip() == raw.doc_id:
        raw.text += f"\n{abstract[3]}"
        del lines[0]

    quotes: list[offsets.Quote] = []
    mentions: list[Mention] = []
    for down, line in lines:
        doc_id, *fields = (field.strip() for field in line.rstrip().split("\t"))
        if doc_id == raw.doc_id and _MENTION.match(line) and len(fields) >= 4:
            name, span = f"m{len(mentions) + 1}", (int(fields[0]), int(fields[1]))
            quotes.append(offsets.Quote(name, span, fields[2]))
            mentions.append(Mention(name, *span, fields[3], entity_id="".join(fields[4:5])))
            raw.skipped["further columns of mentions"] += len(fields) > 5
        elif doc_id == raw.doc_id and _FACT.match(line) and len(fields) >= 3:
            assert raw.facts is not None
            raw.facts.append(Fact(fields[1], fields[0], fields[2]))
            raw.skipped["further columns of facts"] += len(fields) > 3
        else:
            expected = f"a mention or a fact of {raw.doc_id}, with tabs between its fields"
            raise record.error(f"expected {expected}, found {line[:40]!r}", down)
    countings = [*offsets.CHARACTERS_OR_BYTES, _before_padding]
    spans = offsets.locate(raw.text, quotes, countings)
    for mention, span in zip(mentions, spans, strict=True):
        mention.start, mention.end = span
    add_mentions(raw, mentions)
    return raw


def _before_padding(text: str) -> Callable[[int], int]:
    """For a title that gained spaces at its end after it was labelled."""
    title = text.partition("\n")[0]
    end = len(title.rstrip())
    return lambda offset: offset + (len(title) - end) * (offset > end)


FORMAT = Format(parse, split)
