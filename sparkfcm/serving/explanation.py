"""Why a relation was predicted, word by word."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from sparkfcm.documents.validation import accept
from sparkfcm.extraction.extractor import Extractor
from sparkfcm.extraction.linker import Linker, sentence_shares
from sparkfcm.extraction.mentions import gather_mentions
from sparkfcm.extraction.rows import relation_rows


class Explanation(NamedTuple):
    """A row of `relations`, and each word's share of its label's margin over "no relation"."""

    row: dict[str, Any]
    words: list[str]
    shares: list[float]

    def __str__(self) -> str:
        claim = "{subject_text} {relation} {object_text} ({probability:.2f})".format(**self.row)
        pairs = zip(self.words, self.shares, strict=True)
        return "\n".join([claim, *(f"{share:+7.2f}  {word}" for word, share in pairs)])


def explain(extractor: Extractor, documents: pa.RecordBatch) -> Iterator[Explanation]:
    linker: Linker = extractor.linker  # type: ignore[assignment]
    corpus = accept(documents, extractor.layers)
    entities = gather_mentions(
        corpus, extractor.tagger, from_ner=extractor.controls.mentions_from_ner
    )
    mentions = extractor.arguments(entities)
    for pairs, scored in linker.score(corpus, mentions):
        chosen = np.flatnonzero(scored.guesses.probability >= linker.model.calibration.threshold)
        rows = relation_rows(corpus, mentions, pairs, scored, chosen, linker.model).to_pylist()
        offsets, shares = sentence_shares(pairs, scored, chosen)
        for i, first_word in enumerate(pairs.first.sentence_start[chosen]):
            own = shares[offsets[i] : offsets[i + 1]].tolist()
            words = corpus.words.values.slice(first_word, len(own)).to_pylist()
            yield Explanation(rows[i], words, own)
