"""`train extractor --encoder --unlabelled`, and `--accurate`, with a real encoder."""

import json
import subprocess
import sys

import builders
import numpy as np
import pyarrow as pa
import pytest
from builders import SMALLEST_ENCODER, folder_of

import sparkfcm
from sparkfcm.demo_corpus import UNSEEN, labelled_records
from sparkfcm.documents.validation import accept
from sparkfcm.errors import SparkfcmError, UsageError
from sparkfcm.extraction.extractor import Extractor, Setup
from sparkfcm.extraction.options import ExtractOptions
from sparkfcm.formats.options import IngestOptions
from sparkfcm.models.model import StoredModel
from sparkfcm.serving.predictor import documents_table
from sparkfcm.tally import Tally
from sparkfcm.training.examples.boundaries import _tags
from sparkfcm.training.examples.soft_labels import SoftMentions
from sparkfcm.training.examples.split import HeldOutText
from sparkfcm.training.local import label_locally

ALL = list(labelled_records())
RECORDS, OTHERS = ALL[::2], ALL[1::2]
TEXTS = [record["text"] for record in OTHERS]
RELATED, UNRELATED = "Lucien Abadie works for Tamarind Airlines.", "It rained all day."


def table(documents):
    return documents_table(documents, IngestOptions(parse=False)).combine_chunks()


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("teacher") / "model"
    settings = {"encoder": SMALLEST_ENCODER, "encoder_epochs": 6, "epochs": 4, "sample": 80}
    return folder, sparkfcm.train(RECORDS, folder, unlabelled=TEXTS, **settings)


@pytest.fixture(scope="module")
def model(trained):
    return StoredModel.load(trained[0])


def test_the_summary_compares_the_three_and_the_better_fast_model_is_kept(trained, model):
    summary = trained[1]
    outcome = summary["distillation"]
    f1 = {name: outcome[name]["relations"]["f1"] for name in ("student", "undistilled")}
    assert summary["relations"]["f1"] == f1[outcome["kept"]] == max(f1.values())
    assert 0 < outcome["sentences"] <= 80
    assert model.manifest.format_version == 2
    # All three answer to the same human labels, which the teacher did not train on.
    scored = summary["teacher"], outcome["student"], outcome["undistilled"]
    assert len({scores["relations"]["gold"] for scores in scored}) == 1
    sentences = len(table(RECORDS)["sentences"].chunk(0).flatten())
    assert summary["teacher"]["sentences"] == sentences - summary["held_out_sentences"]


def test_the_teacher_gives_soft_labels_to_distinct_sentences_that_are_not_held_out(model):
    taught = label_locally(table([" ".join(TEXTS[:40])] * 2), 25, model).combine_chunks()
    assert len(set(taught["text"].to_pylist())) == len(taught) == 25
    docs = accept(taught.to_batches()[0], ())
    held_out = HeldOutText(*model.relations.manifest.teacher.held_out_text)
    assert not held_out.sentences(docs, False).any()
    weights = docs.batch["relations"].flatten().field("weight").to_numpy()
    for shares in (weights, SoftMentions.of(docs).probability):
        assert np.any((shares > 0.05) & (shares < 0.95))
    for row in taught.to_pylist():
        places = zip(row["token_starts"], row["token_ends"], strict=True)
        assert [row["text"][start:end] for start, end in places] == row["words"]


def test_rival_spans_share_their_tokens_tags():
    rivals = SoftMentions(np.array([0, 1]), np.array([2, 2]), pa.nulls(2), np.array([0.5, 0.25]))
    labels = _tags(rivals, 3).of(np.arange(3), np.ones(3, np.bool_)).to_pylist()
    assert [{label["label"]: label["weight"] for label in own} for own in labels] == [
        {"B": 0.5, None: 0.5},
        {"L": 0.5, "U": 0.25, None: 0.25},
        {},
    ]


def test_accurate_rows_have_every_column_and_the_teachers_probability(trained):
    fast, accurate = (sparkfcm.load(trained[0], accurate=flag) for flag in (False, True))
    for mentions in (None, [(0, 13), (24, 41)]):
        before, after = (one.relations(RELATED, mentions) for one in (fast, accurate))
        assert after.schema == before.schema
        (row,) = after.to_pylist()
        assert (row["subject_text"], row["relation"]) == ("Lucien Abadie", "works_for")
        assert row["evidence_word"] in RELATED
        assert row["probability"] not in before["probability"].to_pylist()
    assert len(accurate.relations(["", UNRELATED])) == 0


def test_only_sentences_that_pass_the_screen_are_reread(model):
    (batch,) = table([f"{UNRELATED} {RELATED}"]).to_batches()
    for screen, reread in ((0, 2), (0.03, 1), (2, 0)):
        own = model.replace_relations(
            teacher=model.relations.manifest.teacher.replace(screen=screen)
        )
        extractor = Extractor(Setup(own.relations, own.entities, ExtractOptions(accurate=True)))
        rows = dict(extractor.extract(batch, tally := Tally()))
        assert tally.counts["reread"] == reread
        assert "Tamarind Airlines" in rows["entities"]["mention_text"].to_pylist()


def test_evaluate_counts_the_rows_of_accurate(trained):
    scores = sparkfcm.evaluate(trained[0], OTHERS[:60], accurate=True)["end_to_end"]
    rows = sparkfcm.load(trained[0], accurate=True).relations(TEXTS[:60])
    assert scores["micro"]["output"] == len(rows) > 0


def test_scoring_imports_no_torch_and_the_fast_model_no_onnx(trained):
    script = f"""
import sys, sparkfcm
assert len(sparkfcm.load({str(trained[0])!r}).relations({RELATED!r}))
assert not {{"onnxruntime", "tokenizers"}} & set(sys.modules)
assert len(sparkfcm.load({str(trained[0])!r}, accurate=True).relations({RELATED!r}))
assert not {{"torch", "transformers"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_options_that_lack_their_partner_are_refused(demo_extractor, tmp_path):
    with pytest.raises(UsageError, match="needs a transformer, and this model has none"):
        sparkfcm.load(folder_of(demo_extractor), accurate=True)
    with pytest.raises(UsageError, match="give that too"):
        sparkfcm.train(RECORDS, tmp_path / "model", sample=5)


def test_listed_pairs_have_a_teacher_but_no_student(tmp_path):
    def row(number):
        verb, label = [("joined", "works_for"), ("ignored", None)][number % 2]
        labels = [(0, 1, None), (2, 3, None)], [(0, label, 1)]
        return builders.document(
            f"Ada {verb} Acme", *labels, doc_id=f"{number}", labelled_pairs="listed"
        )

    rows, folder = builders.batch([row(number) for number in range(40)]), tmp_path / "model"
    settings = {"encoder": SMALLEST_ENCODER, "encoder_epochs": 6, "epochs": 2}
    with pytest.raises(SparkfcmError, match="only listed pairs are labelled"):
        sparkfcm.train(rows, folder, unlabelled=TEXTS, **settings)
    sparkfcm.train(rows, folder, **settings)
    assert sparkfcm.evaluate(folder, rows, accurate=True)["micro"]["f1"] == 1


def test_two_workers_distil_and_a_rerun_repeats_no_finished_step(cli, spark, tmp_path, monkeypatch):
    from sparkfcm.spark.stages import train
    from sparkfcm.training.distillation.student import StudentTask

    labelled, corpus, folder = (
        tmp_path / "labelled.jsonl",
        tmp_path / "corpus.txt",
        tmp_path / "model",
    )
    labelled.write_text("".join(json.dumps(record) + "\n" for record in RECORDS[::2]))
    corpus.write_text("\n\n".join(TEXTS[:60]))
    job = (
        *("train", "extractor", labelled, "--format", "jsonl", "--output", folder, "--workers", 2),
        *("--unlabelled", corpus, "--unlabelled-format", "text", "--sample", 30, "--epochs", 2),
        *("--encoder", SMALLEST_ENCODER, "--encoder-epochs", 2),
    )

    def stop(*_):
        raise SparkfcmError("stopped")

    with monkeypatch.context() as patch:
        patch.setattr(StudentTask, "after", stop)
        first = cli(*job)
    assert "teacher, epoch" in first.stderr
    assert "stopped" in first.stderr
    monkeypatch.setattr(train, "label_frame", stop)
    rerun = cli(*job)
    assert rerun.status == 0, rerun.stderr
    assert "teacher, epoch" not in rerun.stderr
    assert "undistilled" in rerun.stdout
    stored = StoredModel.load(folder)
    assert stored.relations.manifest.teacher.training.workers == 2

    extract = (
        "extract",
        UNSEEN,
        "--format",
        "text",
        "--model",
        folder,
        "--output",
        tmp_path / "tables",
    )
    assert "passed the screen" in cli(*extract, "--accurate").stdout
    assert json.loads(cli(*extract, "--json").stdout)["outdated"] == ["default"]


def test_the_teachers_files_are_shipped_only_on_request(spark, model):
    from sparkfcm.spark.io.models import Shipped

    for teacher in (False, True):
        Shipped.of(spark, model.relations, teacher=teacher)
        shipped = " ".join(spark.sparkContext.listFiles)
        assert (model.files["encoder"].name in shipped) == teacher
