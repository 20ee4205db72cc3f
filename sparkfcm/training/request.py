"""From what a user asked for, and what the documents have, to a task that ranks can run."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from sparkfcm.errors import SparkfcmError, UsageError
from sparkfcm.features import mention_types
from sparkfcm.installed import DEFAULT_PIPELINE
from sparkfcm.models.model import EntityModel
from sparkfcm.models.recipe import Recipe, label_column, make_recipe
from sparkfcm.segmentation.rules import TokenizerRules, load_rules, pipeline_of
from sparkfcm.settings import EXTRACTOR, TrainingOptions
from sparkfcm.training.examples.stats import CorpusStats
from sparkfcm.training.extractor import ExtractorTask
from sparkfcm.training.task import Task
from sparkfcm.training.teacher import HELD_OUT_SHARE, PRETRAINED, TeacherTask
from sparkfcm.training.transformer.pretrained import DEFAULT_ENCODER, Pretrained, find_pretrained
from sparkfcm.vectors.sources import load_vectors


@dataclass(frozen=True)
class Request:
    """A recipe whose templates are still to be chosen, and the resources that it names."""

    recipe: Recipe
    vectors: str = DEFAULT_PIPELINE
    lexicon: str | None = None  # a path, for WordNet or Brown types
    entities: EntityModel | None = None
    annotator: str | None = None  # whose tokenizer rules an extractor keeps; else the documents'
    encoder: tuple[Pretrained, Path] | None = None  # with its weights
    encoder_epochs: int | None = None
    sample: int | None = None  # how many unlabelled sentences a teacher labels

    @classmethod
    def of(
        cls, options: TrainingOptions, entities: EntityModel | None = None, *, distils: bool = False
    ) -> Self:
        """With `distils`, unlabelled documents will be given too."""
        given = options.model_dump(include=set(Recipe.model_fields), exclude_unset=True)
        encoder = options.encoder or (DEFAULT_ENCODER if distils else None)
        if options.sample and not distils:
            raise UsageError("--sample counts sentences of --unlabelled DOCS; give that too")
        if options.encoder_epochs and not encoder:
            raise UsageError("--encoder-epochs goes with --encoder; give that too")
        return cls(
            make_recipe(**given),
            options.vectors,
            options.lexicon,
            entities,
            encoder=find_pretrained(encoder) if encoder else None,
            encoder_epochs=options.encoder_epochs,
            sample=options.sample,
        )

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
        if from_pairs and self.recipe.window:
            raise UsageError("--window needs documents: a pairs table has none across sentences")
        recipe = self.recipe.choose_templates(stats.layers)
        is_extractor = recipe.kind == EXTRACTOR
        vectors = load_vectors(self.vectors) if is_extractor or recipe.needs_vectors else None
        lexicon = mention_types.NO_LEXICON
        if self.lexicon is not None:
            lexicon = mention_types.read_lexicon(recipe.types, Path(self.lexicon))
        name = Path(self.vectors).name if vectors else None
        fields = recipe, stats, vectors, name, lexicon, self.entities, from_pairs, has_dev
        if self.encoder:
            pretrained, weights = self.encoder
            own = self._rules(stats), pretrained, self.encoder_epochs
            files = {PRETRAINED: weights}
            return TeacherTask(*fields, *own, files=files, held_out_share=HELD_OUT_SHARE)
        return ExtractorTask(*fields, self._rules(stats)) if is_extractor else Task(*fields)

    def _rules(self, stats: CorpusStats) -> TokenizerRules:
        if self.annotator or not stats.annotators:
            return load_rules(self.annotator or DEFAULT_PIPELINE)
        rules = [load_rules(pipeline_of(name)) for name in sorted(stats.annotators)]
        if len(languages := sorted({one.language for one in rules})) > 1:
            raise SparkfcmError(
                f"the documents are in several languages ({', '.join(languages)}), and an "
                "extractor has one tokenizer; train one for each"
            )
        return rules[-1]
