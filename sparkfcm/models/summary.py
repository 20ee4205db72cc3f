"""What `train` says about a new model: its size, its scores, and what would most improve them."""

from typing import Any

from sparkfcm.models.manifest import (
    ClassifierManifest,
    Distillation,
    ExtractorManifest,
    HeldOutScores,
    Manifest,
    TeacherManifest,
)

_MANY_WITHOUT_VECTOR = 0.15  # names alone make up a tenth of some texts
_FEW_HELD_OUT = 100
_MANY_BEYOND_WINDOW = 0.1


def training_summary(manifest: Manifest) -> dict[str, Any]:
    """What `train --json` prints."""
    if isinstance(manifest, ClassifierManifest):
        return {"model_id": manifest.id, "labels": len(manifest.labels), **dict(manifest.training)}
    assert isinstance(manifest, ExtractorManifest)
    assert manifest.held_out is not None
    relations, scores = manifest.relations, manifest.held_out
    main = relations or manifest.entities
    return {
        "model_id": manifest.id,
        "entity_classes": len(manifest.entities.labels),
        "labels": len(relations.labels) if relations else 0,
        "workers": main.training.workers,
        "threshold": main.calibration.threshold,
        "held_out_sentences": scores.sentences,
        **_scores(scores),
        "facts": scores.facts.describe() if scores.facts else None,
        "window": relations.recipe.window or 0 if relations else None,
        "fact_threshold": relations.fact_threshold if relations else None,
        "given_mentions_f1": relations.training.dev_f1 if relations else None,
        "advice": _advice(manifest, scores),
        "teacher": _teacher(relations.teacher) if relations and relations.teacher else None,
        "distillation": _distillation(manifest.distillation) if manifest.distillation else None,
    }


def _teacher(teacher: TeacherManifest) -> dict[str, Any]:
    """Its scores are those of `--accurate`."""
    scores = teacher.held_out
    return {
        "encoder": teacher.pretrained,
        **teacher.training.model_dump(exclude={"dev_f1"}),
        "threshold": teacher.pairs.threshold,
        "screen": teacher.screen,
        "reread_share": scores and scores.reread_share,
        "given_mentions_f1": teacher.training.dev_f1,
        **(_scores(scores) if scores else {"mentions": None, "relations": None}),
    }


def _distillation(outcome: Distillation) -> dict[str, Any]:
    models = {"student": _scores(outcome.student), "undistilled": _scores(outcome.undistilled)}
    return {"sentences": outcome.sentences, "kept": outcome.kept, **models}


def _scores(scores: HeldOutScores) -> dict[str, Any]:
    return {
        "mentions": scores.mentions.describe(),
        "relations": scores.relations.describe() if scores.relations else None,
    }


def _advice(manifest: ExtractorManifest, scores: HeldOutScores) -> list[str]:
    if scores.relations:
        advice = _by_errors(scores)
    elif scores.facts:
        advice = _for_facts(scores)
    elif manifest.relations:
        advice = [
            "Only listed pairs were labelled, so rows from raw text cannot be scored, and "
            "`extract` wants a marked pair in each document. Label all pairs of some sentences."
        ]
    else:
        advice = ["No relation was labelled, so this extractor finds only entities."]
    if scores.no_vector_share > _MANY_WITHOUT_VECTOR:
        advice.append(
            f"{scores.no_vector_share:.0%} of the words have no vector. Word vectors of this "
            "language and field would help."
        )
    if (gold := (scores.relations or scores.facts or scores.mentions).gold) < _FEW_HELD_OUT:
        advice.append(f"The scores rest on {gold} held-out labels, so take them as rough.")
    return advice


def _for_facts(scores: HeldOutScores) -> list[str]:
    assert scores.facts is not None
    share = scores.facts_beyond_window / scores.facts.gold
    wider = [f"{share:.0%} of the facts lie beyond the window. Train with a larger --window."]
    return [*wider * (share > _MANY_BEYOND_WINDOW), "Label the facts of more documents."]


def _by_errors(scores: HeldOutScores) -> list[str]:
    """The remedies for the causes of errors, the largest first. An error is a miss or a bad row."""
    assert scores.relations is not None
    errors = scores.relations.gold + scores.relations.output - 2 * scores.relations.right
    of_mentions = scores.missing_a_mention + scores.with_a_wrong_mention
    causes = {
        "come from a missed or wrong mention. Label more sentences with other names in them, mark "
        "every mention, and end like mentions in like places.": of_mentions,
        "are in the relation between two right mentions. Label more sentences for the labels "
        "that `evaluate` scores lowest, and merge those that it shows to be confused.": (
            errors - of_mentions - scores.across_sentences
        ),
        "are relations across more sentences than the model pairs. Train with a larger --window, "
        "or label them between nearer mentions.": scores.across_sentences,
    }
    ranked = sorted(causes.items(), key=lambda cause: -cause[1])
    return [f"{n / errors:.0%} of the errors {cause}" for cause, n in ranked if 5 * n > errors]
