"""Runs a spaCy pipeline's components to the same results as `nlp.pipe`, but sooner."""

from collections.abc import Collection
from typing import Any

from spacy.language import Language
from spacy.pipeline import DependencyParser, EntityRecognizer
from spacy.tokens import Doc
from thinc.api import Model, NumpyOps

from sparkfcm.errors import SparkfcmError


def multiply_with_numpy(nlp: Language) -> None:
    """NumPy's BLAS has kernels for more processors than the BLIS that spaCy would use."""
    ops = NumpyOps(use_blis=False)
    for _, component in nlp.pipeline:
        model = getattr(component, "model", None)
        for layer in model.walk() if isinstance(model, Model) else ():
            if type(layer.ops) is NumpyOps:
                layer.ops = ops


def run_components(nlp: Language, docs: list[Doc], skipped: Collection[str]) -> list[Doc]:
    """Annotate one batch. No document may be empty."""
    lengths = list(map(len, docs))
    for name, component in nlp.pipeline:
        if name in skipped:
            continue
        if _is_greedy_parser(component) and not _has_presets(component, docs):
            _parse_in_step(component, docs)
        elif hasattr(component, "pipe"):
            docs = list(component.pipe(docs, batch_size=len(docs)))
        else:
            docs = list(map(component, docs))
        if list(map(len, docs)) != lengths:
            raise SparkfcmError(
                f"the spaCy component {name!r} merges or splits tokens, which must stay as they "
                "are. Remove it, or register it with retokenizes=True to have it left out."
            )
    return docs


def _is_greedy_parser(component: Any) -> bool:
    return (
        type(component) in (DependencyParser, EntityRecognizer) and component.cfg["beam_width"] == 1
    )


def _has_presets(parser: Any, docs: list[Doc]) -> bool:
    """Whether an earlier component set labels. Only spaCy's loop adds moves for unknown ones."""
    attribute = "ENT_TYPE" if isinstance(parser, EntityRecognizer) else "DEP"
    return any(doc.to_array(attribute).any() for doc in docs)


def _parse_in_step(parser: Any, docs: list[Doc]) -> None:
    """Make one move in every document at a time, holding the interpreter's lock.

    spaCy's own loop lets go of the lock, and then takes it back for each move that it considers.
    That is most of the NER's time.
    """
    states, scorer = parser.moves.init_batch(docs), parser.model.predict(docs)
    unfinished = [state for state in states if not state.is_final()]
    while unfinished:
        unfinished = parser.transition_states(unfinished, scorer.predict(unfinished))
    scorer.clear_memory()
    parser.set_annotations(docs, states)
