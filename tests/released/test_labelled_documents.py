"""`labelled-format-1.parquet` is what format 1 made of `labelled-inputs.jsonl`. Never change it."""

import json
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from sparkfcm.annotation.migration import COLUMNS, upgrade
from sparkfcm.documents.schema import widened
from sparkfcm.errors import SparkfcmError
from sparkfcm.formats.local import read_documents
from sparkfcm.spark.io.frames import widened_frame
from sparkfcm.spark.io.tables.store import upgrade_frame

HERE = Path(__file__).parent
STORED = HERE / "labelled-format-1.parquet"
UNSHAPED = {
    "unlabelled",
    "one sentence",
    "given sentences",
    "given words",
    "given sentence of two trees",
}


@pytest.fixture
def stored():
    return widened(pq.read_table(STORED)).to_batches()[0]


@pytest.fixture(scope="module")
def ingested():
    lines = (HERE / "labelled-inputs.jsonl").read_text().splitlines()
    return contents(read_documents(map(json.loads, lines)))


def contents(documents):
    return {row["doc_id"]: row for row in documents.drop_columns("format_version").to_pylist()}


def with_column(batch, name, values):
    index = batch.schema.get_field_index(name)
    return batch.set_column(index, name, pa.array(values, batch[name].type))


def test_upgraded_documents_are_as_if_ingested_now(stored, ingested):
    before, after = contents(stored), contents(upgrade(stored))
    assert list(after) == list(before)
    for doc_id, row in after.items():
        assert row == ingested[doc_id]
    assert {doc_id for doc_id in before if before[doc_id] == after[doc_id]} == UNSHAPED


def test_an_upgrade_keeps_the_columns_and_is_done_once(stored):
    upgraded = upgrade(stored.select(COLUMNS))
    assert upgraded.schema == stored.select(COLUMNS).schema
    assert upgrade(upgraded) is upgraded


def test_an_upgrade_adds_no_layer_that_was_left_out(stored):
    [row] = upgrade(with_column(stored[:1], "ner", [None])).to_pylist()
    assert (len(row["sentences"]), row["ner"]) == (2, None)


def test_another_version_of_the_annotator_serves(stored):
    [row] = upgrade(with_column(stored[:1], "annotator", ["en_core_web_lg-3.0.0"])).to_pylist()
    assert len(row["sentences"]) == 2


def test_a_missing_annotator_is_named_with_the_remedy(stored):
    with pytest.raises(SparkfcmError, match=r"xx_gone-1\.0: install it, or ingest them again"):
        upgrade(with_column(stored[:1], "annotator", ["xx_gone-1.0"]))


def test_spark_upgrades_alike(spark, ingested):
    stored = widened_frame(spark.read.parquet(str(STORED)))
    assert contents(upgrade_frame(stored).toArrow()) == ingested
