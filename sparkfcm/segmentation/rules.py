"""A language's tokenizer rules as plain data, so that only their first use imports spaCy."""

import hashlib
import json
import os
import tempfile
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from sparkfcm.cache import cache_folder, filled_folder
from sparkfcm.errors import SparkfcmError
from sparkfcm.installed import DEFAULT_PIPELINE, has_pipeline
from sparkfcm.vectors.spacy_pipelines import load_spacy

_CACHE, _CACHE_VERSION = "tokenizers", 1

_PATTERNS = {
    "prefixes": "prefix_search",
    "suffixes": "suffix_search",
    "infixes": "infix_finditer",
    "whole_tokens": "token_match",
    "urls": "url_match",
}


@dataclass(frozen=True)
class TokenizerRules:
    """`vars(rules)` can be stored as JSON, and `TokenizerRules(**stored)` reads it back."""

    language: str
    stop_words: list[str] = field(default_factory=list)
    exceptions: dict[str, list[str]] = field(default_factory=dict)  # "don't": ["do", "n't"]
    # Regular expressions, as spaCy's Tokenizer takes them.
    prefixes: str | None = None
    suffixes: str | None = None
    infixes: str | None = None
    whole_tokens: str | None = None
    urls: str | None = None
    # Where there are no such rules, as for Japanese: the pipeline whose tokenizer to call.
    pipeline: str | None = None

    @property
    def annotator(self) -> str:
        """What documents record as theirs, if these rules are all that annotated them."""
        return f"blank:{self.language}"


def pipeline_of(annotator: str) -> str:
    """The name by which to load the rules of the `annotator` that some documents record."""
    name = annotator.rpartition("-")[0] or annotator  # as in "de_core_news_lg-3.8.0"
    return name if ":" in name or has_pipeline(name) else f"blank:{name.partition('_')[0]}"


def load_rules(pipeline: str = DEFAULT_PIPELINE) -> TokenizerRules:
    """The rules of a spaCy package, a pipeline's folder, or a language as in "blank:de"."""
    if Path(pipeline).is_dir():  # which may be trained again while we run
        return _stored_rules(pipeline, _fingerprint(pipeline))
    return _installed_rules(pipeline)


@cache
def _installed_rules(pipeline: str) -> TokenizerRules:
    return _stored_rules(pipeline, _fingerprint(pipeline))


@cache
def _stored_rules(pipeline: str, fingerprint: str) -> TokenizerRules:
    cached = filled_folder(_CACHE) / f"{fingerprint}.json"
    if not cached.exists():
        cached = cache_folder(_CACHE) / cached.name
    if not cached.exists():
        rules = _take_from_spacy(pipeline)
        with tempfile.NamedTemporaryFile("w", dir=cached.parent, delete=False) as draft:
            json.dump(vars(rules), draft)
        os.chmod(draft.name, 0o644)  # an image's cache is filled by one user and read by another
        os.replace(draft.name, cached)
    return TokenizerRules(**json.loads(cached.read_bytes()))


def load_tokenizer_only(pipeline: str) -> Any:
    """A spaCy pipeline without its components and vectors."""
    try:
        return load_spacy(pipeline, exclude=["vocab"], config={"nlp": {"pipeline": []}})
    except ImportError as error:
        raise SparkfcmError(f"the tokenizer of {pipeline} cannot be loaded: {error}") from error


def _fingerprint(pipeline: str) -> str:
    """Changes when the pipeline's tokenizer does."""
    digest = hashlib.sha256(f"{_CACHE_VERSION} {version('spacy')} {pipeline}".encode())
    folder = Path(pipeline)
    if not folder.is_dir() and has_pipeline(pipeline):
        package = find_spec(pipeline)
        folder = Path(package.origin).parent if package and package.origin else folder
    for pattern in ("config.cfg", "tokenizer", "*/config.cfg", "*/tokenizer"):
        for path in filter(Path.is_file, sorted(folder.glob(pattern))):
            digest.update(path.read_bytes())
    return digest.hexdigest()[:24]


def _take_from_spacy(pipeline: str) -> TokenizerRules:
    from spacy.attrs import ORTH
    from spacy.tokenizer import Tokenizer

    nlp = load_tokenizer_only(pipeline)
    stop_words = sorted(nlp.Defaults.stop_words)
    if not isinstance(nlp.tokenizer, Tokenizer):
        return TokenizerRules(nlp.lang, stop_words, pipeline=pipeline)
    exceptions = {
        chunk: [token.get(ORTH) or token["ORTH"] for token in tokens]
        for chunk, tokens in (nlp.tokenizer.rules or {}).items()
    }
    patterns = {name: _source(getattr(nlp.tokenizer, method)) for name, method in _PATTERNS.items()}
    if patterns["whole_tokens"]:
        patterns["whole_tokens"] = _with_short_alphabets(patterns["whole_tokens"])
    return TokenizerRules(nlp.lang, stop_words, exceptions, **patterns)


def _source(method: Any) -> str | None:
    """The regular expression whose `search` or `match` this is."""
    return None if method is None else method.__self__.pattern


def _with_short_alphabets(pattern: str) -> str:
    """French lists every script's letters hundreds of times, which takes 2 s to compile."""
    from spacy.lang.char_classes import ALPHA, ALPHA_LOWER

    if len(pattern) < 100_000:
        return pattern
    return pattern.replace(ALPHA, "A-Za-zÀ-ÖØ-öø-ž").replace(ALPHA_LOWER, "a-zß-öø-ÿœ")
