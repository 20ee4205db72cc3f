import json
import shutil
import uuid

import pytest
from stored import publish

from sparkfcm.errors import SparkfcmError
from sparkfcm.spark.io.models import fetch_model, is_model, locate, publish_model, ship
from sparkfcm.spark.io.storage import Location
from sparkfcm.spark.io.tables.layouts import DOCS


def model(folder, weights, kind="relations"):
    folder.mkdir()
    manifest = {"format": "sparkfcm-model", "file": f"{weights}.bin", "recipe": {"kind": kind}}
    (folder / "manifest.json").write_text(json.dumps(manifest))
    (folder / manifest["file"]).write_text(weights)
    return folder


def weights_in(folder):
    return (folder / json.loads((folder / "manifest.json").read_text())["file"]).read_text()


def test_a_model_is_whole_at_every_step_of_its_replacement(spark, tmp_path, monkeypatch):
    output, seen, replace = tmp_path / "model", [], Location.replace
    publish_model(spark, model(tmp_path / "old", "old"), output)
    (output / "notes.txt").write_text("mine")

    def replace_and_look(source, target):
        replace(source, target)
        seen.append(weights_in(fetch_model(spark, output)))

    monkeypatch.setattr(Location, "replace", replace_and_look)
    publish_model(spark, model(tmp_path / "new", "new"), output)
    assert seen == ["old", "old", "new"]
    assert {file.name for file in output.glob("*.*")} == {"manifest.json", "new.bin", "notes.txt"}


def test_a_model_goes_to_another_file_system_and_back(spark, tmp_path):
    spark._jsc.hadoopConfiguration().set("fs.viewfs.mounttable.models.link./x", tmp_path.as_uri())
    for weights in ("old", "new"):
        publish_model(spark, model(tmp_path / weights, weights), "viewfs://models/x/model")
        assert weights_in(fetch_model(spark, "viewfs://models/x/model")) == weights


def test_another_folder_is_neither_replaced_nor_fetched(spark, tmp_path):
    other = tmp_path / "site"
    other.mkdir()
    (other / "manifest.json").write_text('{"name": "site"}')
    assert not is_model(spark, other)
    with pytest.raises(SparkfcmError, match="will not be replaced"):
        publish_model(spark, model(tmp_path / "new", "new"), other)
    with pytest.raises(SparkfcmError, match="not a sparkfcm model"):
        fetch_model(spark, tmp_path)


@pytest.mark.parametrize(("old", "new"), [("entities", "relations"), ("relations", "entities")])
def test_a_model_of_another_kind_is_not_replaced(spark, cli, tmp_path, old, new):
    output, refusal = tmp_path / "model", f"is a model of {old}, so a model of {new} will not"
    publish_model(spark, model(tmp_path / "old", "old", old), output)
    with pytest.raises(SparkfcmError, match=refusal):
        publish_model(spark, model(tmp_path / "new", "new", new), output)
    # Nothing could be trained on these documents, so the refusal must come first.
    publish(spark, tmp_path / "docs", DOCS, [], ["empty"])
    assert refusal in cli("train", new, tmp_path / "docs", "--output", output).stderr
    assert weights_in(output) == "old"


def test_a_shipped_file_may_be_shared_and_its_folder_deleted(spark, tmp_path):
    weights = uuid.uuid4().hex
    for folder in (model(tmp_path / "one", weights), model(tmp_path / "two", weights)):
        name = ship(spark, folder / f"{weights}.bin")
        shutil.rmtree(folder)
    tasks = spark.sparkContext.parallelize([name], 1)
    assert tasks.map(lambda name: locate(name).read_text()).collect() == [weights]
