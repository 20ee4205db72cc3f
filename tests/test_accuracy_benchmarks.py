import numpy as np
import pytest
from scipy.sparse import csr_array

from benchmarks.accuracy import fcm_paper, floors, fm_paper
from benchmarks.accuracy.bench import CONF, recipe_of
from benchmarks.accuracy.fm_baselines import squared


@pytest.mark.parametrize("name", sorted(path.name for path in CONF.glob("f*.toml")))
def test_a_papers_recipe_parses_and_has_none_of_our_additions(name):
    kind = "entities" if name.startswith("fm-") else "relations"
    recipe = recipe_of(f"{kind} --config {name}")
    assert recipe.features == "paper"
    assert recipe.dropout == recipe.tying == recipe.averaging == 0
    assert recipe.fine_tune == ("bilinear" in name)


@pytest.mark.parametrize(
    "rows",
    [
        [settings for _, settings, _ in fcm_paper.TABLE_3 + fcm_paper.TABLE_6],
        [settings for _, settings, _ in fcm_paper.TABLE_4 + fcm_paper.TABLE_5],
        fm_paper.MODELS.values(),
        [floor.settings for floor in floors.FLOORS if floor.corpus == "semeval"],
    ],
)
def test_each_row_of_a_table_is_a_different_model(rows):
    assert len({recipe_of(settings).choose_templates() for settings in rows}) == len(rows)


def test_the_svms_features_give_the_polynomial_kernel():
    counts = np.random.default_rng(0).poisson(0.5, (20, 12)).astype(float)
    products = squared(csr_array(np.column_stack([counts, np.ones(20)]))).toarray()
    np.testing.assert_allclose(products @ products.T, (counts @ counts.T + 1) ** 2)
