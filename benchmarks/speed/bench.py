"""What every work is given: the settings, the documents and the trained models."""

import importlib
import math
import os
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchmarks.corpora import Corpora
from benchmarks.speed.results import Result
from sparkfcm.models.model import Model
from sparkfcm.models.recipe import make_recipe
from sparkfcm.settings import ENTITIES, EXTRACTOR, RELATIONS
from sparkfcm.training.local import train_locally
from sparkfcm.training.request import Request

RECIPES = {
    "paper": make_recipe(RELATIONS, model="fcm", features="paper"),
    "default": make_recipe(RELATIONS),
    "entities": make_recipe(ENTITIES),
}
CORES = 2
_FEWEST_TOKENS = 5_000


@dataclass(frozen=True)
class Bench:
    corpora: Corpora
    scale: float
    repeats: int
    folder: Path  # shared by all works
    fcm: Path | None
    libfm: Path | None
    xlearn: Path | None

    def run(self, work: str) -> list[Result]:
        """Run a work, which is a module of this package, in a process that is all its own."""
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # a job's summary is not a result
        with tempfile.TemporaryDirectory(dir=self.folder) as scratch:
            return list(importlib.import_module(f"{__package__}.{work}").run(self, Path(scratch)))

    def scaled(self, count: int) -> int:
        return math.ceil(count * self.scale)

    def documents(self, corpus: str, *splits: str) -> pa.Table:
        """Some splits as one table, thinned out evenly at a scale below 1."""
        table = pa.concat_tables(self.corpora.load(corpus, split) for split in splits)
        share = max(self.scale, _FEWEST_TOKENS / count_tokens(table))
        kept = min(math.ceil(share * table.num_rows), table.num_rows)
        return table.take(np.arange(kept) * table.num_rows // kept)

    def model_folder(self, recipe: str, corpus: str) -> Path:
        """Train one of `RECIPES` on a corpus's training split, unless that has been done."""
        folder = self.folder / f"{recipe}-{corpus}"
        if not folder.exists():
            train_locally(Request(RECIPES[recipe]), self.documents(corpus, "train"), folder)
        return folder

    def extractor_folder(self, corpus: str) -> Path:
        """The same for `train extractor`, always on the whole split."""
        folder = self.folder / f"{EXTRACTOR}-{corpus}"
        if not folder.exists():
            train, dev = (self.corpora.load(corpus, name, parse=False) for name in ("train", "dev"))
            train_locally(Request(make_recipe(EXTRACTOR)), train, folder, dev=dev)
        return folder

    def model(self, recipe: str, corpus: str) -> Model:
        return Model.load(self.model_folder(recipe, corpus))


def count_tokens(documents: pa.Table | pa.RecordBatch) -> int:
    return int(pc.sum(pc.list_value_length(documents["words"])).as_py())
