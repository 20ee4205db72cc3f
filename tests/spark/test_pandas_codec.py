import pickle

import pandas as pd
import pyarrow as pa
import pytest
from builders import ALL_LAYERS, document, table

from sparkfcm.documents.batch import columns_for
from sparkfcm.documents.validation import sift
from sparkfcm.spark import pandas_codec
from sparkfcm.spark.pandas_codec import PandasCodec

COLUMNS = [*columns_for(ALL_LAYERS, offsets=True), "source", "metadata"]
CODEC = PandasCodec(COLUMNS)
FULL = document(
    "Zoë 😀 東京\nShe left",
    [(0, 1, "PERSÖN"), (2, 3, None)],
    doc_id="é",
    source="in.jsonl:1",
    metadata={"clé": "😀", "empty": ""},
)
SOUND = [
    FULL,
    document(""),
    document("", []),
    document("one", [(0, 1, None)], lemmas=[""]),
    document("a\x1fb ÿ \x1f", [(0, 1, "T\x1f")], doc_id="\x1f"),
    document("no parse", heads=None, deps=None),
    FULL | {"text": None},
]
NULL_HEAD = FULL | {"heads": [None, -1, 1, 4, -1]}


@pytest.fixture(scope="module")
def frame(spark):
    """The rows as a pandas UDF gets them."""

    def capture(frames):
        return (pd.DataFrame({"frame": [pickle.dumps(frame)]}) for frame in frames)

    packed = CODEC.pack(spark.createDataFrame(table([*SOUND, NULL_HEAD])).coalesce(1))
    [[captured]] = packed.mapInPandas(capture, "frame binary").collect()
    return pickle.loads(captured)


@pytest.mark.parametrize("rows", [slice(len(SOUND)), slice(1), slice(1, 2)], ids=str)
def test_documents_arrive_as_they_left(frame, rows):
    arrived = CODEC.unpack(frame[rows])
    sent = table(SOUND[rows]).select(arrived.schema.names).cast(arrived.schema)
    assert set(arrived.schema.names) == set(COLUMNS)
    assert arrived.to_pylist() == [
        row | {"metadata": row["metadata"] or None} for row in sent.to_pylist()
    ]


def test_a_large_frame_arrives_in_pieces(frame, monkeypatch):
    monkeypatch.setattr(pandas_codec, "PIECE_BYTES", 8)
    pieces = list(CODEC.batches([frame[: len(SOUND)]]))
    assert len(pieces) > 1
    assert pa.concat_batches(pieces) == CODEC.unpack(frame[: len(SOUND)])


def test_a_null_integer_arrives_as_damage(frame):
    _, [(_, reason)] = sift(CODEC.unpack(frame[-1:]), ALL_LAYERS)
    assert "heads" in reason
