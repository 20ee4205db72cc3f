"""A whole fine-tuning as one rank sees it: examples, steps, export and calibration."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

import torch

from sparkfcm.errors import SparkfcmError
from sparkfcm.models.manifest import ENCODER, HEADS, PIECES, TeacherManifest, TeacherTraining
from sparkfcm.models.transformer.model import Transformer, open_encoder
from sparkfcm.primitives.array_file import name_by_content, write_arrays
from sparkfcm.training.distributed.collective import Rank
from sparkfcm.training.transformer.assessment import DevSet
from sparkfcm.training.transformer.encoder import LocalEncoder
from sparkfcm.training.transformer.examples import Sentences, agree_on_labels, make_examples
from sparkfcm.training.transformer.export import export_float, quantize
from sparkfcm.training.transformer.learner import Learner
from sparkfcm.training.transformer.pretrained import DEFAULT_ENCODER
from sparkfcm.training.transformer.schedule import ROUNDS, Schedule

MAX_DISAGREEMENT = 0.12
"""How far an exported encoder may stray from the trained one, by `DevSet.disagreement`.

On CrossRE, int8 strays by 0.09 and loses no F1.
"""


def fine_tune(
    encoder: LocalEncoder,
    train: Sequence[Sentences],
    held_out: Sequence[Sentences],
    rank: Rank,
    *,
    symmetric: Collection[str] = (),
    seed: int = 0,
    epochs: int | None = None,
    threads: int | None = None,
) -> tuple[TeacherManifest, dict[str, Path]]:
    """Returns the teacher, with its files by role, which lie in the rank's scratch folder."""
    if threads:
        torch.set_num_threads(threads)
    collective, tokenizer = rank.collective, encoder.tokenizer
    labels = agree_on_labels(train, symmetric, collective)
    dev = DevSet(held_out, labels, collective)
    examples = [each for some in train for each in make_examples(some, tokenizer, labels)]
    schedule = Schedule(examples, rank, seed, epochs)
    learner = Learner(encoder, labels, collective, seed)

    def current() -> Transformer:
        return Transformer(learner.encode, tokenizer, learner.head_weights(), labels)

    schedule.run(learner, lambda: dev.assess(current()))

    graphs = {name: rank.scratch / f"{name}.onnx" for name in ("int8", "float32")}
    export_float(learner.merged_network(), graphs["float32"])
    quantize(graphs["float32"], graphs["int8"])
    model, precision, disagreement = _first_to_agree(graphs, current(), dev, encoder.name)
    assessment = dev.assess(model)  # of the very graph that will score
    classes = zip(labels.relations.names, labels.relations.reversed, strict=True)
    manifest = TeacherManifest(
        pretrained=encoder.name,
        window=tokenizer.window,
        types=labels.types.labels,
        relations=[(name, backwards) for name, backwards in classes if name is not None],
        symmetric=sorted(symmetric),
        max_width=labels.max_width,
        same_type_nests=labels.same_type_nests,
        **assessment.calibrations._asdict(),
        training=TeacherTraining(
            workers=collective.size,
            device=learner.device.type,
            sentences=schedule.sentences,
            epochs=round(schedule.epochs * schedule.progress.best_round / ROUNDS, 1),
            precision=precision,
            disagreement=round(disagreement, 4),
            dev_f1=assessment.pairs.f1,
        ),
    )
    (pieces := rank.scratch / "tokenizer.json").write_text(tokenizer.definition, "utf-8")
    return manifest, {
        ENCODER: name_by_content(graphs[precision]),
        PIECES: name_by_content(pieces),
        HEADS: write_arrays(rank.scratch, model.weights),
    }


def _first_to_agree(
    graphs: dict[str, Path], trained: Transformer, dev: DevSet, name: str
) -> tuple[Transformer, str, float]:
    for precision, path in graphs.items():
        exported = replace(trained, encoder=open_encoder(path))
        if (disagreement := dev.disagreement(trained, exported)) <= MAX_DISAGREEMENT:
            return exported, precision, disagreement
    raise SparkfcmError(
        f"the encoder {name} gives other results once it is exported to ONNX; choose another, "
        f"such as {DEFAULT_ENCODER}"
    )
