"""Trains and scores, with settings written as `sparkfcm train` takes them."""

import json
import shlex
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from benchmarks.corpora import Corpora
from sparkfcm.commands.cli import parse
from sparkfcm.evaluation.counts import Counts
from sparkfcm.evaluation.evaluator import GIVEN, Evaluator
from sparkfcm.evaluation.metrics import summarize
from sparkfcm.features.mention_types import BROWN, WORDNET
from sparkfcm.models.model import EntityModel, StoredModel
from sparkfcm.models.recipe import Recipe, make_recipe
from sparkfcm.training.local import train_locally
from sparkfcm.training.request import Request

CONF = Path(__file__).parents[2] / "conf"

Summary = dict[str, Any]
"""What `evaluate --json` prints for one setting."""

Trainer = Callable[..., StoredModel]
"""Takes the arguments of `train_locally`."""


class Splits(NamedTuple):
    train: pa.Table
    dev: pa.Table | None  # None leaves it to the trainer to hold documents out
    test: pa.Table


class Outcome(NamedTuple):
    counts: Counts
    summary: Summary


def recipe_of(settings: str) -> Recipe:
    """Read the kind and the flags of a `train` command. A `.toml` file is one of `conf/`."""
    words = [str(CONF / w) if w.endswith(".toml") else w for w in shlex.split(settings)]
    given: Any = vars(parse(["train", *words, "DOCS", "--output", "MODEL"]))
    return make_recipe(**{name: given.get(name) for name in Recipe.model_fields})


def in_domains(documents: pa.Table, *domains: str) -> pa.Table:
    return documents.filter(pc.field("domain").isin(domains))


@dataclass(frozen=True)
class Bench:
    corpora: Corpora
    lexicons: dict[str, str | None]  # for WORDNET and BROWN
    seeds: range
    log: Path | None = None

    def splits(self, corpus: str, *, parse: bool = True) -> Splits:
        load = partial(self.corpora.load, corpus, parse=parse)
        return Splits(load("train"), None if corpus == "semeval" else load("dev"), load("test"))

    def can_run(self, corpus: str, settings: str) -> bool:
        """Whether the command line gave the corpus, and the lexicon if one is needed."""
        types = recipe_of(settings).types
        has_lexicon = types not in (WORDNET, BROWN) or self.lexicons[types] is not None
        return has_lexicon and self.corpora.has(corpus)

    @contextmanager
    def model(
        self,
        settings: str,
        seed: int,
        splits: Splits,
        *,
        entities: EntityModel | None = None,
        trainer: Trainer = train_locally,
    ) -> Iterator[StoredModel]:
        recipe = recipe_of(f"{settings} --seed {seed}")
        request = Request(recipe, lexicon=self.lexicons.get(recipe.types), entities=entities)
        with tempfile.TemporaryDirectory() as folder:
            yield trainer(request, splits.train, Path(folder, "model"), dev=splits.dev)

    def score(
        self, model: StoredModel, documents: pa.Table, entities: EntityModel | None = None
    ) -> dict[str, Outcome]:
        """The outcome with GIVEN mentions and, where it applies, with FOUND ones."""
        evaluator = Evaluator(model, entities)
        model = evaluator.model
        outcomes = {
            setting: Outcome(counts, summarize(counts, model.calibration.threshold))
            for setting, counts in evaluator.count(documents.to_batches()).items()
        }
        if self.log:
            record = {
                "recipe": vars(model.recipe),
                "training": dict(model.manifest.training),
                "first_document": documents["doc_id"][0].as_py(),
                "scores": {setting: outcome.summary for setting, outcome in outcomes.items()},
            }
            with self.log.open("a", encoding="utf-8") as log:
                print(json.dumps(record), file=log)
        return outcomes

    def repeat(
        self, settings: str, splits: Splits, *, on: str = GIVEN, trainer: Trainer = train_locally
    ) -> list[Outcome]:
        """Train with each seed, and score on the test split."""
        outcomes = []
        for seed in self.seeds:
            with self.model(settings, seed, splits, trainer=trainer) as model:
                outcomes.append(self.score(model, splits.test)[on])
        return outcomes
