"""ACE: an `.sgm` text and its `.apf.xml` annotation. Offsets skip tags, and END is inclusive."""

import html
import re
from functools import partial
from xml.etree.ElementTree import Element

from defusedxml import DefusedXmlException, ElementTree

from sparkfcm.documents.raw_document import Mention, RawDocument, Relation, Span
from sparkfcm.errors import DocumentError
from sparkfcm.formats.offsets import Quote, code_points, crlf_as_one, locate
from sparkfcm.formats.options import IngestOptions
from sparkfcm.formats.records import Format, Record, whole_file

_TAG = re.compile(r"<[^<>]*>")
_DOMAINS = frozenset({"bc", "bn", "cts", "nw", "un", "wl"})
_UNREAD = {"event": "events", "value": "values", "timex2": "times"}


def reader(options: IngestOptions) -> Format:
    return Format(partial(parse, subtypes=options.subtypes), whole_file, (".sgm", ".apf.xml"))


def parse(record: Record, *, subtypes: bool) -> RawDocument:
    text = _TAG.sub("", record.text)
    folders = reversed(f"{record.root}{record.path}".split("/"))
    domain = next((name for name in folders if name in _DOMAINS), None)
    raw = RawDocument(record.default_id(text), text, domain=domain)
    if not record.standoff.strip():
        return raw
    document = _document(record.standoff)
    raw.doc_id = _attribute(document, "DOCID")
    raw.mentions, raw.relations = _mentions(document, text), []
    for relation in document.iterfind("relation"):
        label = _attribute(relation, "TYPE")
        if subtypes and relation.get("SUBTYPE"):
            label += f".{relation.get('SUBTYPE')}"
        stated = relation.findall("relation_mention")
        raw.relations += [_relation(mention, label) for mention in stated]
        raw.skipped["relations with no mention"] += not stated
    unread = [child.tag for child in document if child.tag not in ("entity", "relation")]
    raw.skipped.update(_UNREAD.get(tag, f"<{tag}> elements") for tag in unread)
    if (unread and not raw.mentions) or raw.skipped["relations with no mention"]:
        raw.unlabel_if_empty()
    return raw


def _document(apf: str) -> Element:
    try:
        document: Element | None = ElementTree.fromstring(apf.lstrip()).find("document")
    except DefusedXmlException:
        raise DocumentError("its .apf.xml declares XML entities, which are not read") from None
    except ElementTree.ParseError as error:
        raise DocumentError(f"its .apf.xml is not XML: {error}") from None
    if document is None:
        raise DocumentError("its .apf.xml has no <document> element")
    return document


def _mentions(document: Element, text: str) -> list[Mention]:
    """A mention spans its extent, and its head token is the last one of its <head>."""
    listed = [
        (entity, mention)
        for entity in document.iterfind("entity")
        for mention in entity.iterfind("entity_mention")
    ]
    quotes = [_quote(mention, part) for _, mention in listed for part in ("extent", "head")]
    # The text keeps "&amp;" as five characters, and the XML parser has made it one.
    spans: list[Span] = locate(text, quotes, [code_points, crlf_as_one], html.unescape)
    return [
        Mention(
            _attribute(mention, "ID"),
            *extent,
            type=entity.get("TYPE"),
            subtype=entity.get("SUBTYPE"),
            level=mention.get("TYPE"),
            head_offset=head[0] + len(text[slice(*head)].rstrip()) - 1,
        )
        for (entity, mention), extent, head in zip(listed, spans[::2], spans[1::2], strict=True)
    ]


def _quote(mention: Element, part: str) -> Quote:
    name, characters = _attribute(mention, "ID"), mention.find(f"{part}/charseq")
    if characters is None:
        raise DocumentError(f"mention {name!r} has no <{part}> with a <charseq>")
    try:
        start, last = (int(_attribute(characters, edge)) for edge in ("START", "END"))
    except ValueError:
        raise DocumentError(f"mention {name!r} has a START or END that is no number") from None
    return Quote(name, (start, last + 1), characters.text)


def _relation(mention: Element, label: str) -> Relation:
    arguments = mention.iterfind("relation_mention_argument")
    by_role = {argument.get("ROLE"): _attribute(argument, "REFID") for argument in arguments}
    if not by_role.keys() >= {"Arg-1", "Arg-2"}:
        raise DocumentError(f"relation mention {mention.get('ID')!r} lacks Arg-1 or Arg-2")
    return Relation(by_role["Arg-1"], by_role["Arg-2"], label)


def _attribute(element: Element, name: str) -> str:
    if name not in element.attrib:
        raise DocumentError(f"a <{element.tag}> in its .apf.xml has no {name}")
    return element.attrib[name]
