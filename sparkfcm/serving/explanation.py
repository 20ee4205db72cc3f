"""Why a relation was predicted, word by word."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import pyarrow as pa

from sparkfcm.documents.validation import accept
from sparkfcm.extraction.extractor import Extractor
from sparkfcm.extraction.linker import Linker, sentence_shares
from sparkfcm.extraction.mentions import gather_mentions
from sparkfcm.extraction.rows import relation_rows
from sparkfcm.extraction.selection import Selector
from sparkfcm.models.recipe import ENTITIES
from sparkfcm.serving.tables import rows_of


class Explanation(NamedTuple):
    """A row of `relations`, and each word's share of its label's margin over "no relation"."""

    row: dict[str, Any]
    words: list[str]
    shares: list[float]

    def __str__(self) -> str:
        claim = "{subject_text} {relation} {object_text} ({probability:.2f})".format(**self.row)
        pairs = zip(self.words, self.shares, strict=True)
        return "\n".join([claim, *(f"{share:+7.2f}  {word}" for word, share in pairs)])


def explain(
    extractor: Extractor, linker: Linker, documents: pa.RecordBatch, counts: Counter[str]
) -> Iterator[Explanation]:
    """Explain the rows that `extractor`, whose linker this is, gives for these documents."""
    next(rows_of(ENTITIES, extractor, documents, counts))  # All its guards come before these rows.
    corpus, controls = accept(documents, extractor.layers), extractor.controls
    entities = gather_mentions(corpus, extractor.tagger, from_ner=controls.mentions_from_ner)
    mentions, selector = extractor.arguments(entities), Selector(linker.model, controls)
    for pairs, scored in linker.score(corpus, mentions):
        chosen = selector.choose(mentions, pairs, scored.guesses, counts)
        rows = relation_rows(corpus, mentions, pairs, scored, chosen, linker.model).to_pylist()
        offsets, shares = sentence_shares(pairs, scored, chosen)
        for i, first_word in enumerate(pairs.first.sentence_start[chosen]):
            own = shares[offsets[i] : offsets[i + 1]].tolist()
            words = corpus.words.values.slice(first_word, len(own)).to_pylist()
            yield Explanation(rows[i], words, own)
