"""The rows of the output tables, built column by column."""

import numpy as np
import pyarrow as pa

from sparkfcm.documents.corpus import Corpus, Mentions
from sparkfcm.extraction.mentions import Entities
from sparkfcm.extraction.relations import PairPredictions
from sparkfcm.extraction.schema import ENTITIES, REJECTED, RELATIONS
from sparkfcm.models.model import Model


def entity_rows(corpus: Corpus, entities: Entities, model: Model | None) -> pa.RecordBatch:
    mentions = entities.mentions
    columns = {
        **_place(corpus, mentions.sentence, model),
        **_mention(corpus, mentions, slice(None), "mention"),
        "mention_id": mentions.ids,
        "given_type": entities.given_types,
        "entity_class": entities.classes,
        "probability": entities.probabilities,
    }
    return _batch(columns, ENTITIES)


def relation_rows(
    corpus: Corpus, mentions: Mentions, block: PairPredictions, model: Model
) -> pa.RecordBatch:
    """One row for each chosen pair of a block."""
    pairs, guesses, chosen = block.pairs, block.scores.guesses, block.chosen
    classes, label = model.classes, guesses.label[chosen]
    first, second = pairs.first_mention[chosen], pairs.second_mention[chosen]
    backwards = np.array(classes.reversed)[label]
    sentence, sentences = mentions.sentence[first], corpus.sentences
    extent = sentences["start"][sentence], sentences["end"][mentions.sentence[second]]
    columns = {
        **_place(corpus, sentence, model),
        "relation": pa.array(classes.names).take(label),
        "probability": guesses.probability[chosen],
        "symmetric": np.array([name in classes.symmetric for name in classes.names])[label],
        "evidence_word": corpus.words.values.take(block.evidence_tokens()),
        "sentence_text": corpus.texts.cut(sentences.document[sentence], *extent),
    }
    ends = {
        "subject": np.where(backwards, second, first),
        "object": np.where(backwards, first, second),
    }
    for role, number in ends.items():
        columns |= _mention(corpus, mentions, number, role)
        columns |= {
            f"{role}_id": mentions.ids.take(number),
            f"{role}_type": mentions.types.take(number),
        }
    return _batch(columns, RELATIONS)


def rejected_rows(documents: pa.RecordBatch, reason: str) -> pa.RecordBatch:
    columns = {"reason": pa.repeat(reason, documents.num_rows)}
    return _batch(columns | {name: documents[name] for name in ("doc_id", "source")}, REJECTED)


def _place(corpus: Corpus, sentence: np.ndarray, model: Model | None) -> dict[str, pa.Array]:
    document = corpus.sentences.document[sentence]
    return {
        "doc_id": corpus.batch["doc_id"].take(document),
        "metadata": corpus.batch["metadata"].take(document),
        "sentence_index": corpus.sentence_index(sentence),
        "model_id": pa.repeat(pa.scalar(model and model.id, pa.string()), len(sentence)),
    }


def _mention(
    corpus: Corpus, mentions: Mentions, chosen: np.ndarray | slice, role: str
) -> dict[str, pa.Array]:
    start, end = mentions.start[chosen], mentions.end[chosen]
    text = corpus.texts.cut(corpus.sentences.document[mentions.sentence[chosen]], start, end)
    return {f"{role}_text": text, f"{role}_start": start, f"{role}_end": end}


def _batch(columns: dict[str, pa.Array], schema: pa.Schema) -> pa.RecordBatch:
    return pa.record_batch([columns[name] for name in schema.names], schema=schema)
