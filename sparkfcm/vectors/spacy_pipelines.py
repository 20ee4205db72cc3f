"""Loads the spaCy pipeline that a user named, for its vectors or as the annotator."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from sparkfcm.errors import SparkfcmError
from sparkfcm.installed import require_pipeline

if TYPE_CHECKING:
    from spacy.language import Language


def load_spacy(name: str, **settings: Any) -> "Language":
    """`name` is an installed package or a folder."""
    if name.isidentifier() and not Path(name).is_dir():
        require_pipeline(name)
    import spacy  # takes seconds

    try:
        return spacy.load(name, **settings)
    except OSError as error:
        raise SparkfcmError(f"{name} holds no spaCy pipeline: {error}") from error
