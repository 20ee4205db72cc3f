import pyarrow as pa
import pytest

from sparkfcm.segmentation.rules import load_rules
from sparkfcm.segmentation.segmenter import Segmenter


@pytest.fixture(scope="session")
def segmenter():
    return Segmenter(load_rules("blank:en"))


@pytest.fixture(scope="session")
def read(segmenter):
    """A text's sentences, each as its words joined by spaces."""

    def sentences_of(text, by=segmenter):
        found = by.segment(pa.array([text]))
        words, sentences = found.words[0].as_py(), found.sentences[0].as_py()
        return [" ".join(words[s["token_start"] : s["token_end"]]) for s in sentences]

    return sentences_of
