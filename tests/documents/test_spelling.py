import pyarrow as pa

from sparkfcm.documents.spelling import spell
from sparkfcm.primitives.hashing import symbol


def test_words_share_a_shape_only_if_they_look_alike():
    groups = [["Acme", "Émile", "Москва"], ["NATO", "EU"], ["1999", "2024"], ["42"], ["😀"], ["-"]]
    shapes = [set(spell(pa.array(group)).shape) for group in groups]
    assert [len(shape) for shape in shapes] == [1] * len(groups)
    assert len(set.union(*shapes)) == len(groups)


def test_affixes_count_characters_and_ignore_case():
    spelling = spell(pa.array(["ÉCOLE😀", "a"]))
    assert spelling.prefix.tolist() == [symbol("éco"), symbol("a")]
    assert spelling.suffix.tolist() == [symbol("le😀"), symbol("a")]
    assert spelling.ending.tolist() == [symbol("e😀"), symbol("a")]
