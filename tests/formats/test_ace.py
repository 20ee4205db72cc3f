import pytest
from drafts import mention_texts, read_drafts
from format_samples import APF, TEXT

from sparkfcm.errors import DocumentError


def read(apf, text=TEXT, **settings):
    [draft] = read_drafts({"bc/adj/a.sgm": text, "bc/adj/a.apf.xml": apf}, "ace", **settings)
    return draft


def test_heads_levels_subtypes_and_the_domain():
    draft = read(APF, subtypes=True)
    ada = draft.mentions[0]
    assert (draft.domain, ada.head_offset, ada.level, ada.subtype) == ("bc", 2, "NAM", "Individual")
    assert draft.relations[0].label == "works_for.staff"


def test_an_escaped_ampersand_counts_as_written():
    apf = APF.replace('END="20">Acme', 'END="23">A&amp;B')
    assert mention_texts(read(apf, TEXT.replace("Acme", "A&amp;B")))[1] == ("A&amp;B", "ORG")


def test_an_exclusive_end_is_refused():
    with pytest.raises(DocumentError, match="holds 'Acme,'"):
        read(APF.replace('END="20"', 'END="21"'), "Ada Byron joined Acme, then left.")


def test_xml_entities_are_not_expanded():
    with pytest.raises(DocumentError, match="declares XML entities"):
        read(APF.replace("<source_file>", '<!DOCTYPE a [<!ENTITY x "y">]><source_file>'))
