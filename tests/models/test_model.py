import shutil

import pytest
from builders import folder_of

from sparkfcm.errors import SparkfcmError
from sparkfcm.models.manifest import FORMAT_VERSION, MANIFEST
from sparkfcm.models.model import EntityModel, Model


@pytest.fixture
def copy(toy_relation_model, tmp_path):
    return Model.load(shutil.copytree(folder_of(toy_relation_model), tmp_path / "copy"))


def rewrite_manifest(model, **changes):
    model.manifest.replace(**changes).sealed().write(folder_of(model))


def test_a_copied_folder_is_the_same_model(copy, toy_relation_model):
    for name in ("id", "recipe", "classes", "calibration"):
        assert getattr(copy, name) == getattr(toy_relation_model, name)


def test_the_wrong_kind_is_refused(copy):
    with pytest.raises(
        SparkfcmError, match="a model of relations, and a model of entities is needed"
    ):
        EntityModel.load(folder_of(copy))


def test_a_folder_that_is_no_model_is_refused(tmp_path):
    with pytest.raises(SparkfcmError, match="is not a model"):
        Model.load(tmp_path)


@pytest.mark.parametrize("role", ["weights", "vectors", "manifest"])
@pytest.mark.parametrize(
    "damage",
    [lambda data: data[:100], lambda data: b"", lambda data: data[:-9] + b"x" + data[-8:]],
    ids=["truncated", "empty", "altered"],
)
def test_a_damaged_file_is_named(copy, role, damage):
    path = copy.files.get(role, folder_of(copy) / MANIFEST)
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(SparkfcmError, match=f"is damaged: {path.name}"):
        Model.load(folder_of(copy))


def test_a_newer_format_asks_for_an_upgrade(copy):
    rewrite_manifest(copy, format_version=FORMAT_VERSION + 1)
    with pytest.raises(SparkfcmError, match=r"format version.*upgrade"):
        Model.load(folder_of(copy))


def test_a_newer_template_asks_for_an_upgrade(copy):
    recipe = copy.recipe.replace(template_keys=["heads_v99"])
    rewrite_manifest(copy, recipe=recipe)
    with pytest.raises(SparkfcmError, match=r"heads_v99.*upgrade"):
        _ = Model.load(folder_of(copy)).recipe.layers
