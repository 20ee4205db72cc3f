"""BioC, as XML or as JSON: passages with annotations, and relations between those or between ids.

XML is put in the shape of the JSON when a file is cut into documents.
"""

# ruff: noqa: RUF012  pydantic copies a default

import json
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from itertools import accumulate
from typing import Any, cast
from xml.etree.ElementTree import Element

from defusedxml import DefusedXmlException, ElementTree

from sparkfcm.documents.raw_document import Fact, Mention, RawDocument, Relation
from sparkfcm.errors import DocumentError
from sparkfcm.formats import offsets
from sparkfcm.formats.curated import add_mentions, new_document, with_file_labels
from sparkfcm.formats.json_records import Shape, as_metadata, split_json
from sparkfcm.formats.records import Format, Item, Record

# BioC leaves the names of infons to each corpus. These are compared in lower case.
_ID_KEYS = ("identifier", "mesh", "concept_id", "cui", "ncbi gene")
_LABEL_KEYS = ("relation", "relation type", "type")

_LISTS = ("passage", "sentence", "annotation", "relation", "location", "node")


class _Described(Shape):
    id: str = ""
    infons: dict[str, Any] | None = None

    def infon(self, *keys: str) -> str | None:
        infons = {key.lower(): value for key, value in as_metadata(self.infons).items()}
        return next((infons[key] for key in keys if key in infons), None)


class _Location(Shape):
    offset: int
    length: int


class _Annotation(_Described):
    text: str | None = None
    locations: list[_Location] = []


class _Node(Shape):
    refid: str


class _Relation(_Described):
    nodes: list[_Node] = []


class _Part(_Described):
    """A document, a passage or a sentence."""

    offset: int = 0
    text: str | None = None
    passages: list["_Part"] = []
    sentences: list["_Part"] = []
    annotations: list[_Annotation] = []
    relations: list[_Relation] = []

    def walk(self) -> Iterator["_Part"]:
        yield self
        for part in (*self.passages, *self.sentences):
            yield from part.walk()


def split(file: Record) -> Iterator[Item]:
    documents = _from_xml(file) if file.text.lstrip().startswith("<") else _from_json(file)
    records: list[Item] = []
    kinds = dict.fromkeys(("mentions", "relations", "facts"), False)
    for number, document in enumerate(documents, 1):
        record = file._replace(line=number, text=json.dumps(document))
        try:
            parts = list(_Part.read(record).walk())
        except DocumentError as error:
            records.append(DocumentError(error.reason, source=record.source))
            continue
        records.append(record)
        kinds["mentions"] |= any(part.annotations for part in parts)
        for relation in (relation for part in parts for relation in part.relations):
            if stated := _stated(relation):
                kinds["facts" if isinstance(stated, Fact) else "relations"] = True
    return (with_file_labels(r, **kinds) if isinstance(r, Record) else r for r in records)


def _from_json(file: Record) -> Iterator[Any]:
    """The documents of collections, or of PubTator 3's export, or documents by themselves."""
    for record in split_json(file):
        found = json.loads(record.text)
        documents = found.get("documents", found.get("PubTator3", [found]))
        if not isinstance(documents, list):
            raise DocumentError("a BioC collection's `documents` is a list", source=record.source)
        yield from documents


def _from_xml(file: Record) -> Iterator[Any]:
    try:
        root = ElementTree.fromstring(file.text.lstrip())
    except DefusedXmlException:
        raise DocumentError("it declares XML entities, which are not read") from None
    except ElementTree.ParseError as error:
        raise DocumentError(f"it is not XML: {error}") from None
    if root.tag not in ("collection", "document"):
        raise DocumentError(f"expected a BioC <collection>, found <{root.tag}>; check --format")
    return map(_as_json, root.iter("document"))


def _as_json(element: Element, depth: int = 4) -> dict[str, Any]:
    """BioC goes four levels below a document: passage, sentence, annotation, location."""
    found: dict[str, Any] = {**element.attrib, "infons": {}}
    for child in element if depth else ():
        if child.tag == "infon":
            found["infons"][child.get("key", "")] = (child.text or "").strip()
        elif child.tag in _LISTS:
            found.setdefault(f"{child.tag}s", []).append(_as_json(child, depth - 1))
        elif child.tag in ("id", "offset", "text"):
            found[child.tag] = child.text or ""
    return found


def parse(record: Record) -> RawDocument:
    document = _Part.read(record)
    if not document.passages:
        raise DocumentError("a BioC document has passages, and this has none", document.id or None)
    parts = list(document.walk())
    passages = [part for part in parts if part.text and not any(s.text for s in part.sentences)]
    text = "\n".join(passage.text or "" for passage in passages)
    raw = new_document(record, document.id.strip() or record.default_id(text), text)
    raw.metadata = as_metadata(document.infons)
    mentions = list(_mentions(raw, parts, passages))
    ids = {mention.id for mention in mentions}
    for stated in (_stated(relation) for part in parts for relation in part.relations):
        if isinstance(stated, Fact) and raw.facts is not None:
            raw.facts.append(stated)
        elif stated and raw.relations is not None and {stated.subject, stated.object} <= ids:
            raw.relations.append(cast(Relation, stated))
        else:
            raw.skipped["relations without a label and two mentions or ids"] += 1
    add_mentions(raw, mentions)
    return raw


def _mentions(raw: RawDocument, parts: list[_Part], passages: list[_Part]) -> Iterator[Mention]:
    """Each is found from its own passage's offset. One that is in pieces spans them all."""
    origins, numbers = [p.offset for p in passages], {id(p): n for n, p in enumerate(passages)}
    listed = [(part, annotation) for part in parts for annotation in part.annotations]
    # Some corpora number the annotations anew in each passage.
    has_ids = len({annotation.id for _, annotation in listed} - {""}) == len(listed)
    quoted: dict[int, dict[offsets.Quote, _Annotation]] = defaultdict(dict)
    for number, (part, annotation) in enumerate(listed, 1):
        if annotation.infon("compositerole") == "IndividualMention":
            raw.skipped["parts of composite mentions"] += 1
        elif not (places := annotation.locations) or not passages:
            raw.skipped["annotations with no location"] += 1
        else:
            start, end = min(p.offset for p in places), max(p.offset + p.length for p in places)
            at = numbers.get(id(part), max(bisect_right(origins, start) - 1, 0))
            name, span = annotation.id if has_ids else f"m{number}", (start, end)
            text = annotation.text if len(places) == 1 else None
            quoted[at][offsets.Quote(name, span, text or None)] = annotation
    starts = list(accumulate((len(p.text or "") + 1 for p in passages), initial=0))
    for at, own in quoted.items():
        countings = [partial(_shifted, c, origins[at]) for c in offsets.CHARACTERS_OR_BYTES]
        # BC5CDR's passages may have wrong offsets, while its annotations count from the texts.
        countings.append(partial(_shifted, offsets.code_points, starts[at]))
        spans = offsets.locate(passages[at].text or "", list(own), countings)
        for (quote, annotation), span in zip(own.items(), spans, strict=True):
            start, end = (starts[at] + edge for edge in span)
            kind, entity_id = annotation.infon("type"), annotation.infon(*_ID_KEYS)
            yield Mention(quote.name, start, end, kind, entity_id=entity_id)


def _shifted(counting: offsets.Counting, origin: int, text: str) -> Callable[[int], int]:
    convert = counting(text)
    return lambda offset: convert(offset - origin)


def _stated(relation: _Relation) -> Fact | Relation | None:
    """Its ends are two ids among its infons, or else two nodes."""
    if not (label := relation.infon(*_LABEL_KEYS)):
        return None
    for keys in (("entity1", "entity2"), ("role1", "role2")):
        one, other = map(relation.infon, keys)
        if one and other:
            if keys[0] == "role1":  # as in Chemical|MESH:D008750
                one, other = one.split("|", 1)[-1], other.split("|", 1)[-1]
            return Fact(one, label, other)
    if len(nodes := relation.nodes) == 2:
        return Relation(nodes[0].refid, nodes[1].refid, label)
    ids = [v for key, v in as_metadata(relation.infons).items() if key.lower() not in _LABEL_KEYS]
    return Fact(ids[0], label, ids[1]) if len(ids) == 2 and not nodes else None


FORMAT = Format(parse, split)
