"""From what a user asked for, and what the documents have, to a task that ranks can run."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from sparkfcm.errors import SparkfcmError, UsageError
from sparkfcm.features import mention_types
from sparkfcm.installed import DEFAULT_PIPELINE
from sparkfcm.models.model import Model
from sparkfcm.models.recipe import Recipe, label_column
from sparkfcm.training.task import Task
from sparkfcm.vectors.sources import load_vectors


class CorpusStats(NamedTuple):
    """What the labelled documents have."""

    documents: int
    examples: int  # roughly
    layers: list[str]  # those that all of them have
    parse_schemes: list[str]
    labelled_pairs: list[str]
    dependency_labels: dict[str, int] = {}  # noqa: RUF012  tokens by label


@dataclass(frozen=True)
class Request:
    """A recipe whose templates are still to be chosen, and the resources that it names."""

    recipe: Recipe
    vectors: str = DEFAULT_PIPELINE
    lexicon: str | None = None  # a path, for WordNet or Brown types
    entities: Model | None = None

    def __post_init__(self) -> None:
        types = self.recipe.types
        if (types in (mention_types.WORDNET, mention_types.BROWN)) != (self.lexicon is not None):
            raise UsageError(
                "--types wordnet and --types brown go with --lexicon PATH, and only they do"
            )
        if types == mention_types.ENTITIES and self.entities is None:
            raise UsageError("--types entities needs --entities MODEL")

    def plan(self, stats: CorpusStats, *, from_pairs: bool = False, has_dev: bool = False) -> Task:
        if not stats.documents:
            key = label_column(self.recipe.kind)
            raise SparkfcmError(f"there are no labels to train on: no document has `{key}`")
        recipe = self.recipe.choose_templates(stats.layers)
        vectors = load_vectors(self.vectors) if recipe.needs_vectors else None
        lexicon = mention_types.NO_LEXICON
        if self.lexicon is not None:
            lexicon = mention_types.read_lexicon(recipe.types, Path(self.lexicon))
        return Task(recipe, vectors, lexicon, self.entities, from_pairs, has_dev)

    def provenance(self, task: Task, stats: CorpusStats) -> dict[str, Any]:
        """What a manifest says about a model's sources."""
        labels = stats.dependency_labels if "deps" in task.recipe.layers else {}
        return {
            "vectors": Path(self.vectors).name if task.vectors else None,
            "layers": sorted(task.recipe.layers),
            "parse_schemes": sorted(stats.parse_schemes),
            "dependency_labels": dict(sorted(labels.items())),
            # For a mixture, training says "all" if it learnt enough from unlisted pairs.
            "labelled_pairs": "all" if stats.labelled_pairs == ["all"] else "listed",
        }
