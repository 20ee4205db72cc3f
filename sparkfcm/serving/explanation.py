"""Why a relation was predicted, word by word."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from sparkfcm.extraction.extractor import Predictions
from sparkfcm.extraction.rows import relation_rows
from sparkfcm.models.model import Model


class Explanation(NamedTuple):
    """A row of `relations`, and each word's share of its label's margin over "no relation"."""

    row: dict[str, Any]
    words: list[str]
    shares: list[float]

    def __str__(self) -> str:
        claim = "{subject_text} {relation} {object_text} ({probability:.2f})".format(**self.row)
        pairs = zip(self.words, self.shares, strict=True)
        return "\n".join([claim, *(f"{share:+7.2f}  {word}" for word, share in pairs)])


def explain(predictions: Predictions, model: Model) -> Iterator[Explanation]:
    """Explain each row that the relation model predicted."""
    corpus = predictions.corpus
    for block in predictions.relations:
        rows = relation_rows(corpus, predictions.arguments, block, model).to_pylist()
        offsets, shares = block.attributions()
        for i, first_word in enumerate(block.pairs.first.sentence_start[block.chosen]):
            own = shares[offsets[i] : offsets[i + 1]].tolist()
            words = corpus.words.values.slice(first_word, len(own)).to_pylist()
            yield Explanation(rows[i], words, own)
