"""Stops extraction where models and documents do not belong together, as it would go poorly."""

import logging
from collections.abc import Collection, Iterable, Mapping
from functools import cache

import pyarrow as pa
import pyarrow.compute as pc

from sparkfcm.documents.batch import LAYERS
from sparkfcm.documents.schema import OUTSIDE
from sparkfcm.errors import SparkfcmError, UsageError
from sparkfcm.extraction.assertion import model_language
from sparkfcm.extraction.options import ANY_TYPE, ExtractOptions
from sparkfcm.extraction.parse_labels import foreign_labels
from sparkfcm.features.assertion.cues import BUILT_IN, EXEMPT
from sparkfcm.features.mention_types import ENTITIES
from sparkfcm.models.model import EntityModel, Model, RelationModel
from sparkfcm.models.transformer.extra import TO_SCORE, require_extra
from sparkfcm.tally import Tally

logger = logging.getLogger(__name__)

MAX_UNSEEN = 0.2
"""The share of mentions whose type the model may never have seen."""

_NAMES_SHOWN = 20


def known_types(model: RelationModel | None) -> frozenset[str]:
    return model.known_types if model else frozenset()


def check_models(
    relations: RelationModel | None, entities: EntityModel | None, options: ExtractOptions
) -> None:
    """Refuse what is wrong whatever the documents."""
    if options.accurate:
        if relations is None or relations.manifest.teacher is None:
            raise UsageError(
                "--accurate needs a transformer, and this model has none. Train one with "
                "`train extractor --encoder FacebookAI/roberta-base`."
            )
        require_extra(TO_SCORE)
    if relations is None:
        return
    if relations.recipe.types == ENTITIES and entities is None:
        raise SparkfcmError(
            "The relation model takes its types from an entity model. Give the one that it was "
            f"trained with ({relations.manifest.entity_model}) as --entities MODEL."
        )
    ruled = [rule[0] for rule in options.label_probabilities + options.allowed_types]
    ruled += [label for heading, label in options.cues if heading == EXEMPT]
    _require("relation", ruled, relations.classes.labels)
    if (language := model_language(relations)) not in BUILT_IN and not options.cues:
        _warn_of_no_cues(language)
    if not (known := known_types(relations)):
        return
    renamed = dict(options.type_map)
    _require("mention type", set(renamed.values()) - {OUTSIDE}, known)
    allowed = {name for _, *types in options.allowed_types for name in types}
    _require("mention type", allowed - {ANY_TYPE}, known)
    if entities and known.isdisjoint(renamed.get(name, name) for name in entities.classes.labels):
        raise SparkfcmError(
            f"The entity model's classes ({_listed(entities.classes.labels)}) are not the types "
            f"that the relation model knows ({_listed(known)}). Train both on the same types, "
            "or rename the classes with --type-map OLD=NEW."
        )


def check_annotation(
    documents: pa.RecordBatch,
    models: Iterable[Model],
    layers: Collection[str],
    options: ExtractOptions,
) -> None:
    """Refuse a parse in another scheme, or a layer that all lack; `sift` rejects a stray one."""
    for layer in LAYERS:
        if layer in layers and documents[layer].null_count == documents.num_rows:
            _refuse(
                documents,
                documents["words"].is_valid(),
                f"lacks the layer '{layer}', which is needed. Ingest it again with that layer in "
                "the input, or with --reparse and without --no-ner to have it added.",
            )
    if options.any_parse:
        return
    for model in models:
        trained = model.manifest.parse_schemes
        if trained and model.recipe.layers & {"heads", "deps"}:
            schemes = documents["parse_scheme"]
            for scheme in sorted(set(schemes.unique().drop_null().to_pylist()) - set(trained)):
                _refuse(
                    documents,
                    pc.equal(schemes, scheme),
                    f"is parsed in the scheme '{scheme}', but the {model.kind} model was "
                    f"trained on '{_listed(trained)}'. Ingest both with --reparse. If the labels "
                    "do agree, give both the same `parse_scheme`, or pass --any-parse.",
                )
        if "deps" in model.recipe.layers:
            _check_parse_labels(documents, model)


def _check_parse_labels(documents: pa.RecordBatch, model: Model) -> None:
    """Two parses may go by one name, such as `ud` or `unknown`, and still differ in labels."""
    counts = model.manifest.dependency_labels
    labels = documents["deps"].flatten()
    if foreign := foreign_labels(labels, counts, model.manifest.parse_schemes):
        token = pc.index(labels, foreign[0]).as_py()
        row = pc.list_parent_indices(documents["deps"])[token].as_py()
        raise SparkfcmError(
            f"Document {documents['doc_id'][row].as_py()!r} is parsed in another scheme than the "
            f"{model.kind} model was trained on: the model never saw the labels "
            f"{_listed(foreign)}. Ingest both with --reparse, or pass --any-parse to go on."
        )


def check_pairs(
    documents: pa.RecordBatch,
    relations: RelationModel | None,
    options: ExtractOptions,
    *,
    finding: bool,
) -> None:
    """Keep a model of listed pairs to documents that, like SemEval's, mark a single pair."""
    if relations and relations.manifest.labelled_pairs == "listed" and not options.all_pairs:
        _refuse(
            documents,
            pc.greater(pc.list_value_length(documents["mentions"]), 2).fill_null(finding),
            "does not mark one pair of mentions. The relation model was trained on listed pairs "
            "only, so among all pairs it would find too many relations. Train on data with all "
            "pairs labelled, or pass --all-pairs to go on.",
        )


def count_types(types: pa.Array, known: Collection[str]) -> Tally:
    """Count the mentions, and those of each unseen type, for `check_types`."""
    if not known:
        return Tally()
    counted = types.value_counts()
    return tally_types(dict(zip(*(f.to_pylist() for f in counted.flatten()), strict=True)), known)


def tally_types(mentions: Mapping[str | None, int], known: Collection[str]) -> Tally:
    """As `count_types`, from the number of mentions of each type."""
    tally = Tally()
    for name, number in mentions.items():
        if name is None:
            tally.counts["untyped_mentions"] += number
        elif name != OUTSIDE:
            tally.counts["typed_mentions"] += number
            if name not in known:
                tally.unseen_types[name] += number
    return tally


def check_types(tally: Tally, known: Collection[str]) -> None:
    unseen, counts = tally.unseen_types, tally.counts
    number, total = unseen.total(), counts["typed_mentions"] + counts["untyped_mentions"]
    if number > MAX_UNSEEN * total:
        raise SparkfcmError(
            f"{number:,} of {total:,} mentions have a type that the model never saw: "
            f"{_listed(unseen)}. It knows {_listed(known)}. Rename a type with "
            "--type-map OLD=NEW, or drop it with --type-map OLD=."
        )


@cache
def _warn_of_no_cues(language: str) -> None:
    logger.warning(
        "There are no built-in cues for the model's language, %r, so even negated and hedged "
        "relations count as asserted. List its cues in a file, for --cues (in Python, `cues`).",
        language,
    )


def _require(what: str, names: Iterable[str], valid: Collection[str]) -> None:
    if unknown := set(names) - set(valid):
        raise UsageError(f"The model has no {what} {min(unknown)!r}. It has {_listed(valid)}.")


def _refuse(documents: pa.RecordBatch, faulty: pa.Array, complaint: str) -> None:
    """Raise for the first of the `faulty` documents, if there is one."""
    doc_ids = documents["doc_id"].filter(faulty)
    if len(doc_ids):
        raise SparkfcmError(f"Document {doc_ids[0].as_py()!r} {complaint}")


def _listed(names: Collection[str]) -> str:
    more = len(names) - _NAMES_SHOWN
    shown = ", ".join(sorted(names)[:_NAMES_SHOWN])
    return f"{shown} and {more:,} more" if more > 0 else shown
