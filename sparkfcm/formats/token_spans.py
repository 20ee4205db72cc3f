"""Mentions and relations for formats that give them as inclusive ranges of tokens."""

from collections import Counter
from collections.abc import Iterable

from sparkfcm.documents.raw_document import Mention, RawDocument, Relation
from sparkfcm.errors import DocumentError

Entity = tuple[int, int, str | None]  # first token, last token, type
Link = tuple[int, int, int, int, str]  # the subject's tokens, the object's, the label


def add_labels(
    raw: RawDocument, entities: Iterable[Entity] | None, links: Iterable[Link] | None
) -> None:
    """A relation's argument that is not among the entities becomes a mention with no type."""
    if entities is None and links is None:
        return
    tokens = raw.tokens or []
    mentions: list[Mention] = []
    ids: dict[tuple[int, int], str] = {}

    def add(first: int, last: int, kind: str | None) -> str:
        if not 0 <= first <= last < len(tokens):
            raise DocumentError(
                f"the span [{first}, {last}] is not within the {len(tokens)} tokens; tokens count "
                "from 0 at the start of the document, and the end is inclusive",
                raw.doc_id,
            )
        mentions.append(Mention(f"m{len(mentions) + 1}", tokens[first][0], tokens[last][1], kind))
        return ids.setdefault((first, last), mentions[-1].id)

    def argument(first: int, last: int) -> str:
        return ids.get((first, last)) or add(first, last, None)

    for entity, times in Counter(entities or ()).items():
        add(*entity)
        raw.skipped["repeated mentions"] += times - 1
    if links is not None:
        raw.relations = [
            Relation(argument(*link[:2]), argument(*link[2:4]), link[4]) for link in links
        ]
    raw.mentions = mentions
