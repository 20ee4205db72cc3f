"""From mentions to entities: ids, aliases, short forms and folded names, in that order."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkfcm.documents.batch import DocumentBatch, Mentions
from sparkfcm.extraction.identity.acronyms import join_acronyms
from sparkfcm.extraction.identity.aliases import Aliases
from sparkfcm.extraction.identity.names import Names
from sparkfcm.extraction.identity.people import People
from sparkfcm.primitives.lists import booleans


def identify(
    docs: DocumentBatch,
    mentions: Mentions,
    aliases: Aliases | None = None,
    doubtful: np.ndarray | None = None,
) -> pa.StructArray:
    """Each mention's `entity`, and the `name` that its document has for it.

    Both are null for a pronoun that is not resolved. No mention joins one marked in `doubtful`.
    """
    names, own = Names(docs, mentions), np.arange(len(mentions))
    known = mentions.entity_ids
    if aliases:
        known = pc.coalesce(known, aliases.look_up(names))
    is_known, targets = booleans(known.is_valid()), own.copy()

    def undo_unsound() -> None:
        unsound = is_known | (names.type[targets] != names.type) | (targets[targets] != targets)
        if doubtful is not None:
            unsound |= doubtful[targets]
        targets[unsound] = own[unsound]

    people = People(names)
    people.join_surnames(targets)
    join_acronyms(names, targets)
    undo_unsound()
    people.join_pronouns(targets)
    undo_unsound()

    numbers = pa.array(names.number[targets], mask=names.is_pronoun[targets])
    entities = names.folded.take(numbers)
    if is_known.any():
        entities = pc.coalesce(known.take(targets), entities)
    return pa.StructArray.from_arrays([entities, names.written.take(numbers)], ["entity", "name"])


def identified(docs: DocumentBatch, mentions: Mentions) -> Mentions:
    """Labelled mentions, with their identities."""
    return replace(mentions, identities=identify(docs, mentions))
