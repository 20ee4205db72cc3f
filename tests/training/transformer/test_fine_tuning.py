import builders
import numpy as np
import pytest
import transformers

from sparkfcm.errors import SparkfcmError
from sparkfcm.extraction.transformer import find_mentions, score_pairs, score_spans
from sparkfcm.models.transformer.extra import require_extra
from sparkfcm.models.transformer.model import Transformer
from sparkfcm.training.distributed.collective import Rank, SingleWorker, Supervisor
from sparkfcm.training.transformer.encoder import LocalEncoder
from sparkfcm.training.transformer.examples import Sentences
from sparkfcm.training.transformer.fine_tuning import fine_tune
from sparkfcm.training.transformer.pretrained import find_pretrained


class Keeper:
    """Keeps every report, and the checkpoint of round 11."""

    def __init__(self, checkpoint=None):
        self.reports, self.checkpoint = [], checkpoint

    def report(self, progress):
        self.reports.append(progress)

    def save_checkpoint(self, state):
        if len(self.reports) == 10:
            self.checkpoint = state

    def load_checkpoint(self):
        return self.checkpoint


def encoder_in(folder):
    return LocalEncoder(*find_pretrained(builders.SMALLEST_ENCODER), folder / "encoder")


def train(folder, supervisor, *parts, epochs=8):
    parts = parts or (builders.toy_documents(48, 0), builders.toy_documents(24, 1))
    sentences = [[Sentences.labelled(builders.corpus(rows, ()), True)] for rows in parts]
    rank = Rank(SingleWorker(), supervisor, folder)
    return fine_tune(encoder_in(folder), *sentences, rank, epochs=epochs)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    keeper = Keeper()
    return *train(tmp_path_factory.mktemp("transformer"), keeper), keeper


@pytest.fixture(scope="module")
def model(trained):
    return Transformer.load(*trained[:2])


def read(model, rows):
    corpus = builders.corpus(rows, ())
    (reading,) = model.read(corpus, np.arange(len(corpus.sentence_bounds) - 1))
    return reading


def test_the_exported_model_finds_mentions_and_directed_relations(trained, model):
    assert trained[0].training.precision == "int8"
    assert trained[0].training.dev_f1 > 0.9
    reading = read(model, [builders.document("Acme hired Ada last week .")])
    mentions, _ = find_mentions(model, reading, score_spans(model, reading))
    assert mentions.types.to_pylist() == ["ORG", "PERSON"]
    best, relations = score_pairs(model, reading, mentions).probabilities.argmax(), model.labels[1]
    assert (relations.names[best], relations.reversed[best]) == ("works_for", True)


def test_a_sentence_scores_the_same_alone_and_among_others(model):
    rows = [*builders.toy_documents(30, seed=5), builders.document("Bob left", [(0, 1, "PERSON")])]
    alone, among = (
        score_pairs(model, reading, reading.corpus.given_mentions).probabilities[0]
        for reading in (read(model, rows[:1]), read(model, rows))
    )
    np.testing.assert_allclose(alone, among, atol=1e-4)


@pytest.mark.parametrize("count", [1, 254, 255, 425, 1_000])
def test_windows_hold_each_piece_once(model, count):
    words = [builders.WORDS[number % 7] for number in range(count)]
    whole, apart = (
        model.tokenizer.split(corpus, np.arange(len(corpus.sentence_bounds) - 1))
        for corpus in (builders.corpus([builders.document(gap.join(words))], ()) for gap in " \n")
    )
    assert max(len(window.ids) for window in whole[0].windows) <= model.tokenizer.window
    ids = [[i for s in some for w in s.windows for i in w.ids[w.own]] for some in (whole, apart)]
    assert ids[0] == ids[1]


def test_a_rerun_goes_on_from_its_checkpoint_to_the_same_model(trained, tmp_path):
    keeper = Keeper(trained[2].checkpoint)
    _, files = train(tmp_path, keeper)
    assert [report["round"] for report in keeper.reports] == [12, 13, 14, 15, 16]
    assert {path.name for path in files.values()} == {path.name for path in trained[1].values()}


def test_soft_labels_on_untyped_listed_pairs_and_a_long_sentence(tmp_path):
    def row(number, verb, labels, tail=0):
        text, mentions = f"Ada {verb} Acme" + " again" * tail, [(0, 1, None), (2, 3, None)]
        return builders.document(
            text, mentions, labels, doc_id=f"{number}", labelled_pairs="listed"
        )

    soft, none = [(0, "works_for", 1, 0.8), (0, None, 1, 0.2)], [(0, None, 1)]
    rows = [row(n, *[("joined", soft), ("ignored", none)][n % 2]) for n in range(20)]
    long = row(20, "joined", soft, tail=1_500)
    teacher, _ = train(tmp_path, Supervisor(), [*rows, long], rows, epochs=2)
    assert teacher.types == []
    assert teacher.training.dev_f1 == 1


def test_an_unusable_encoder_gets_one_message(tmp_path):
    with pytest.raises(SparkfcmError, match="cannot be loaded"):
        find_pretrained(str(tmp_path / "absent"))
    transformers.GPT2Config().save_pretrained(tmp_path)
    with pytest.raises(SparkfcmError, match="gpt2 model, not a text encoder"):
        find_pretrained(str(tmp_path))


def test_too_little_memory_is_refused_at_once(tmp_path):
    encoder = encoder_in(tmp_path)
    encoder.parameters = 10**13
    with pytest.raises(SparkfcmError, match="GB is free; free some"), encoder.enough_memory():
        pass


def test_a_missing_library_names_the_extra():
    with pytest.raises(SparkfcmError, match=r"sparkfcm\[accurate\]"):
        require_extra(("no_such_library",))
