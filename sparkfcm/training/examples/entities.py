"""The examples that an entity model learns from, and the span finder that chooses them."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkfcm.documents.batch import DocumentBatch, Mentions, Spans
from sparkfcm.documents.schema import OUTSIDE
from sparkfcm.extraction.proposals import TokenCosts
from sparkfcm.features import gap_counts
from sparkfcm.features.examples import pairable, span_examples
from sparkfcm.features.gold import MISSING, Labelling, entity_labels, match_spans, typed
from sparkfcm.features.spans import candidate_blocks, in_blocks
from sparkfcm.features.unseen import noun_candidates, string_keys, without_strings
from sparkfcm.models.manifest import SpanLimits
from sparkfcm.models.recipe import Recipe
from sparkfcm.primitives.hashing import hash_strings
from sparkfcm.primitives.lists import booleans, pack, ranges, unpack
from sparkfcm.settings import ENTITIES
from sparkfcm.training.distributed.collective import Collective
from sparkfcm.training.examples.counts import add_counts
from sparkfcm.training.examples.soft_labels import SoftMentions, is_soft, soft_labelling
from sparkfcm.training.examples.split import marked
from sparkfcm.training.examples.targets import MIN_NEGATIVE_SHARE, too_few_negatives

COVERAGE = 0.995
"""The share of training mentions that the candidates must include."""

LISTED_COVERAGE = 0.8
"""A model that saw only listed candidates cannot reject bad spans, so it is offered fewer."""

LISTED_MENTIONS, LISTED_DOCUMENTS = 0.1, 0.2
"""A corpus lists its own candidates if mentions of type O are over this share of its mentions,
and occur in over this share of the documents that have mentions."""

CANDIDATES_PER_MENTION = 1.25
"""The fewest to train on."""

TAGGER_BUDGET, TAGGER_TRAINING_BUDGET = 4.5, 7.0
"""The highest cost of a span by a boundary tagger, which is surer of its own training text."""

NESTED_SHARE = 0.01
_HIGHEST_BUDGET = 64
_COSTS = np.arange(0, 14, 0.05)


class EntityData:
    """Reads this rank's documents, and agrees with the other ranks on what the candidates are."""

    def __init__(
        self,
        read_documents: Callable[[], Iterable[tuple[DocumentBatch, bool]]],
        recipe: Recipe,
        collective: Collective,
        costs: TokenCosts | None = None,
    ) -> None:
        """`read_documents` reads the documents anew, each run with whether it is dev data.

        Without a boundary tagger's `costs`, those of the spans come from counts of tags.
        """
        self._read_documents, self._recipe, self._collective = read_documents, recipe, collective
        counts: Counter[str] = Counter()
        strings = [np.zeros((0, 2), np.int64)]
        for docs, mentions, is_dev in self._read():
            counts.update(_count_words(docs, is_dev))
            if not is_dev:
                counts.update(_count_mentions(docs, mentions))
                if recipe.unseen:
                    keys = string_keys(docs, mentions.spans)
                    strings.append(np.column_stack([keys, hash_strings(mentions.types)]))
        counts = Counter(add_counts(counts, self._collective))
        _require_plain_words(counts)
        self.listed = recipe.unseen or (
            counts["outside"] > LISTED_MENTIONS * counts["mentions"]
            and counts["documents with outside"] > LISTED_DOCUMENTS * counts["documents"]
        )
        self.arrays: dict[str, np.ndarray] = {}
        enough = NESTED_SHARE * counts["mentions"]
        self.limits = SpanLimits(budget=TAGGER_BUDGET, nests=counts["nested"] > enough)
        if costs:
            self._costs, budget = costs, TAGGER_TRAINING_BUDGET
            self.limits = self.limits.replace(nests_in_own_class=counts["nested alike"] > enough)
        else:
            self.arrays["gap_counts"], budget = self._count_gaps()
            self._costs = partial(gap_counts.token_costs, counts=self.arrays["gap_counts"])
            self.limits = self.limits.replace(budget=budget)
        self._budget = budget if self.listed else self._widened(budget)
        labelled = np.unique(self._collective.allgather(np.concatenate(strings)), axis=0)
        self._seen, labels = np.unique(labelled[:, 0], return_counts=True)
        self._ambiguous, self.arrays["seen_strings"] = self._seen[labels > 1], self._seen

    def examples(self) -> Iterator[pa.RecordBatch]:
        for docs, mentions, is_dev in self._read():
            if self._recipe.unseen:
                dropped = self._seen if is_dev else self._ambiguous
                mentions = without_strings(docs, mentions, dropped)
            labelling = _labelling(docs, typed(mentions))
            for spans in self._candidates(docs, mentions.spans, self._budget):
                labels = labelling.of(spans.keys(), match_spans(spans, mentions.spans) == MISSING)
                yield marked(span_examples(docs, spans, labels, self._recipe.templates), is_dev)

    def _read(self) -> Iterator[tuple[DocumentBatch, Mentions, bool]]:
        for docs, is_dev in self._read_documents():
            mentions = noun_candidates(docs) if self._recipe.unseen else docs.given_mentions
            yield docs, mentions, is_dev

    def _candidates(self, docs: DocumentBatch, mentions: Spans, budget: float) -> Iterable[Spans]:
        if self.listed:
            return in_blocks(mentions)
        everywhere = np.ones(len(docs), np.bool_)
        return candidate_blocks(docs, self._costs(docs), budget, everywhere, mentions)

    def _to_find(self) -> Iterator[tuple[DocumentBatch, Spans]]:
        """The training spans that the finder should propose."""
        for docs, mentions, is_dev in self._read():
            if not is_dev:
                yield docs, (mentions if self.listed else pairable(mentions)).spans

    def _count_gaps(self) -> tuple[np.ndarray, float]:
        """The counts, and the budget within which enough of the mentions are candidates."""
        gaps, histogram = gap_counts.no_gaps(), np.zeros(len(_COSTS), np.int64)
        for docs, spans in self._to_find():
            gaps += gap_counts.count_gaps(docs, spans)
        self._collective.allreduce(gaps)
        for docs, spans in self._to_find():
            costs = gap_counts.span_costs(docs, gaps, spans)
            histogram += np.bincount(np.searchsorted(_COSTS[:-1], costs), minlength=len(_COSTS))
        self._collective.allreduce(histogram)
        wanted = (LISTED_COVERAGE if self.listed else COVERAGE) * histogram.sum()
        budget = round(float(_COSTS[np.searchsorted(np.cumsum(histogram), wanted)]), 2)
        return gaps, budget

    def _widened(self, budget: float) -> float:
        """Where the finder is nearly always right, train on costlier spans too, as negatives."""
        while budget < _HIGHEST_BUDGET:
            counts = np.zeros(2, np.int64)
            for docs, spans in self._to_find():
                blocks = self._candidates(docs, spans, budget)
                counts += len(spans.start), sum(len(block.start) for block in blocks)
            self._collective.allreduce(counts)
            if counts[1] >= CANDIDATES_PER_MENTION * counts[0]:
                break
            budget = 1.5 * budget + 1
        return budget


def _labelling(docs: DocumentBatch, known: Mentions) -> Labelling:
    if not is_soft(docs):
        return Labelling(known.spans.keys(), entity_labels(known))
    start, end, types, probability = SoftMentions.of(docs)
    return soft_labelling(pack(start, end), types, probability)


def _count_words(docs: DocumentBatch, is_dev: bool) -> dict[str, int]:
    """Count the words, and the plain ones: those in no entity."""
    spans, words = pairable(docs.given_mentions).spans, len(docs.tokens.word)
    inside = len(np.unique(ranges(spans.start, spans.end - spans.start)))
    return {f"{'dev ' * is_dev}words": words, f"{'dev ' * is_dev}plain words": words - inside}


def _require_plain_words(counts: Counter[str]) -> None:
    for is_dev in (False, True):
        words, plain = counts[f"{'dev ' * is_dev}words"], counts[f"{'dev ' * is_dev}plain words"]
        if plain < MIN_NEGATIVE_SHARE * words:
            raise too_few_negatives(ENTITIES, is_dev, plain / words, "words are outside entities")


def _count_mentions(docs: DocumentBatch, mentions: Mentions) -> dict[str, int]:
    outside, document = booleans(pc.equal(mentions.types, OUTSIDE)), docs.document_of(mentions)
    types = hash_strings(mentions.types)
    return {
        "mentions": len(mentions),
        "outside": int(outside.sum()),
        "nested": _count_nested(mentions.spans),
        "nested alike": sum(_count_nested(mentions.spans.take(types == t)) for t in set(types)),
        "documents": len(np.unique(document)),
        "documents with outside": len(np.unique(document[outside])),
    }


def _count_nested(spans: Spans) -> int:
    """Count the distinct spans that lie inside another."""
    starts, ends = unpack(np.unique(spans.keys()))
    ends = ends[np.lexsort((-ends, starts))]  # by start, and the longest first
    return int(np.count_nonzero(ends[1:] <= np.maximum.accumulate(ends)[:-1]))
