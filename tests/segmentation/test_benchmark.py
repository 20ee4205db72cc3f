import pytest

from benchmarks.accuracy.sentences import LAYOUTS, boundaries, gold_starts, read_document, scores


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_gold_starts_follow_the_layout(layout, tmp_path):
    path = tmp_path / "document.conllu"
    long = "Ada left the Straße " + "well-known " * 20 + "early."
    path.write_text(f"# newpar\n# text = {long}\n# text = Omar came.\n# newpar\n# text = End\n")
    document = read_document(path)
    text = layout(document)
    assert [text[at : at + 3].lower() for at in gold_starts(document, text)] == ["oma", "end"]


def test_a_boundary_may_fall_on_either_side_of_punctuation():
    texts = ['Go. "Now" we ran. Done']
    gold, found = boundaries(texts, [[0, 4, 18]]), boundaries(texts, [[0, 5]])
    assert scores(found, gold) == pytest.approx((1, 1 / 2, 2 / 3))
