"""Every setting that decides what a training run produces, and the presets that fill them in."""

from collections.abc import Collection
from typing import Any

from sparkfcm.documents.batch import DERIVED_LAYERS, LAYERS, WORD_CLASSES
from sparkfcm.errors import SparkfcmError, UsageError
from sparkfcm.features import gap_counts
from sparkfcm.features.mention_types import LAYERS_OF_SOURCE
from sparkfcm.features.templates.table import (
    DOCUMENT_TEMPLATES,
    PAIR_TEMPLATES,
    SPAN_TEMPLATES,
    SPARSE,
    WORDS,
    Template,
    layers_of,
    templates_by_key,
)
from sparkfcm.settings import ENTITIES, EXTRACTOR, PRESETS, RELATIONS, TrainingSettings

# Each `--model`, as the set that it takes from each kind of template. "*" is `--features`.
MODELS = {
    "hybrid": {WORDS: "*", SPARSE: "*"},
    "fcm": {WORDS: "*"},
    "loglinear": {SPARSE: "*"},
    "head-only": {WORDS: "head-only"},
    "loglinear+head-only": {WORDS: "head-only", SPARSE: "*"},
}


class Recipe(TrainingSettings, frozen=True):
    """The settings, and the templates and layers that follow from them."""

    @property
    def templates(self) -> tuple[Template, ...]:
        return templates_by_key(self.template_keys)

    @property
    def needs_vectors(self) -> bool:
        return any(template.emits == WORDS for template in self.templates)

    @property
    def words_only(self) -> bool:
        """Whether the model reads a `WordsOnlyBatch`."""
        return WORD_CLASSES in layers_of(self.templates)

    @property
    def reads_documents(self) -> bool:
        """Whether the model looks beyond a pair's sentence."""
        return bool(self.window) or self.from_facts

    @property
    def layers(self) -> frozenset[str]:
        """What the model reads beside the words."""
        if self.words_only:
            return frozenset({WORD_CLASSES})
        own = (
            gap_counts.LAYERS if self.kind == ENTITIES else LAYERS_OF_SOURCE.get(self.types, set())
        )
        return layers_of(self.templates) | own

    def choose_templates(self, available: Collection[str] = LAYERS) -> "Recipe":
        """Fill in `template_keys`, leaving out those that need a layer that is not `available`."""
        if self.kind == EXTRACTOR:  # its parts have their own
            return self
        of_pairs = PAIR_TEMPLATES + DOCUMENT_TEMPLATES * self.reads_documents
        table = of_pairs if self.kind == RELATIONS else SPAN_TEMPLATES
        sets = {
            emits: name.replace("*", self.features) for emits, name in MODELS[self.model].items()
        }
        chosen = [t for t in table if sets.get(t.emits) in t.sets.split()]
        if unknown := set(self.without) - {t.name for t in chosen}:
            valid = ", ".join(t.name for t in chosen)
            raise UsageError(f"--without {min(unknown)}: this model's templates are {valid}")
        usable = [t for t in chosen if layers_of([t]) <= {*available, *DERIVED_LAYERS}]
        keys = tuple(t.key for t in usable if t.name not in self.without)
        recipe = self.replace(template_keys=keys)
        if lacking := recipe.layers - {*available, *DERIVED_LAYERS}:
            layer = min(lacking)
            raise SparkfcmError(f"this model needs the layer '{layer}', which some documents lack")
        if not recipe.template_keys:
            raise UsageError("these settings leave the model with no templates")
        return recipe


def label_column(kind: str) -> str:
    """The column of the documents table that a model of this kind learns from."""
    return "relations" if kind == RELATIONS else "mentions"


def make_recipe(kind: str, **settings: Any) -> Recipe:
    """Lay some settings over the defaults for their kind and model. None means the default."""
    given = Recipe.of(kind=kind, **settings)
    preset = PRESETS.get(ENTITIES if kind == ENTITIES else given.model, {})
    return Recipe(**preset | given.model_dump(exclude_unset=True))
