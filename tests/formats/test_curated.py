"""PubTator and BioC."""

import json

import pytest
from drafts import read_drafts

from sparkfcm.errors import DocumentError

TITLE, ABSTRACT = "Naloxone in a café.", "Eye and ear toxicity followed β-nalozone."
PUBTATOR = f"""7|t|{TITLE}
7|a|{ABSTRACT}
7\t0\t8\tNaloxone\tChemical\tD1
7\t20\t40\tEye and ear toxicity\tDisease\tD2|D3\tEye toxicity|ear toxicity
7\t52\t60\tnalozone\tChemical\t-1
7\tCID\tD1\tD3

8|t|Nothing here.
8|a|
"""
MENTIONS = [
    ("Naloxone", "Chemical", "D1"),
    ("Eye and ear toxicity", "Disease", "D2"),
    ("Eye and ear toxicity", "Disease", "D3"),
    ("nalozone", "Chemical", None),
]


def annotation(number, start, text, kind, mesh, role="CompositeMention"):
    return f"""<annotation id="{number}"><infon key="type">{kind}</infon>
<infon key="CompositeRole">{role}</infon><infon key="MESH">{mesh}</infon>
<location offset="{start}" length="{len(text)}"/><text>{text}</text></annotation>"""


def xml(passage=20, toxicity=20, nalozone=52):
    return f"""<?xml version="1.0"?><!DOCTYPE collection SYSTEM "BioC.dtd"><collection>
<document><id>7</id><passage><offset>0</offset><text>{TITLE}</text>
{annotation(0, 0, "Naloxone", "Chemical", "D1")}</passage>
<passage><offset>{passage}</offset><text>{ABSTRACT}</text>
{annotation(1, toxicity, "Eye and ear toxicity", "Disease", "D2|D3")}
{annotation(2, toxicity + 8, "ear toxicity", "Disease", "D3", "IndividualMention")}
{annotation(3, nalozone, "nalozone", "Chemical", "-1")}</passage>
<relation id="R0"><infon key="relation">CID</infon><infon key="Chemical">D1</infon>
<infon key="Disease">D3</infon></relation></document>
<document><id>8</id><passage><offset>0</offset><text>Nothing here.</text></passage></document>
</collection>"""


def described(draft):
    return [(draft.text[m.start : m.end], m.type, m.entity_id) for m in draft.mentions]


@pytest.mark.parametrize(
    ("content", "format", "skipped"),
    [
        (PUBTATOR, "pubtator", "further columns of mentions"),
        (PUBTATOR.replace("\n\n", "\n"), "pubtator", "further columns of mentions"),
        (xml(), "bioc", "parts of composite mentions"),
        (xml(21, 21, 54), "bioc", "parts of composite mentions"),
        (xml(passage=25), "bioc", "parts of composite mentions"),
    ],
    ids=["pubtator", "no blank lines", "bioc", "bytes", "a wrong passage offset"],
)
def test_ids_and_facts_are_read(content, format, skipped):
    first, second = read_drafts(content, format)
    assert (first.doc_id, first.text) == ("7", f"{TITLE}\n{ABSTRACT}")
    assert described(first) == MENTIONS
    assert (first.facts, first.relations) == ([("D1", "CID", "D3")], None)
    assert +first.skipped == {skipped: 1}
    assert (second.mentions, second.facts) == ([], [])


def test_a_file_with_no_facts_does_not_deny_them():
    drafts = read_drafts(PUBTATOR.replace("7\tCID\tD1\tD3\n", ""), "pubtator")
    assert [draft.facts for draft in drafts] == [None, None]
    assert read_drafts("8|t|Nothing here.", "pubtator")[0].mentions is None


def test_the_id_of_a_variant_keeps_its_bars():
    [draft] = read_drafts("1|t|V600E\n1\t0\t5\tV600E\tVariant\tp|SUB|V|600|E", "pubtator")
    assert described(draft) == [("V600E", "Variant", "p|SUB|V|600|E")]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("7\tCID\tD1\tD3", "7 CID D1 D3", "in:6: .*with tabs"),
        ("7\tCID", "9\tCID", "in:6: .*a fact of 7"),
        ("0\t8\tNaloxone", "1\t9\tNaloxone", "is 'Naloxone', but"),
    ],
)
def test_a_bad_line_is_named(old, new, message):
    with pytest.raises(DocumentError, match=message):
        read_drafts(PUBTATOR.replace(old, new), "pubtator")


@pytest.mark.parametrize(
    "infons",
    [
        {"entity1": "D1", "entity2": "D3", "type": "CID", "novel": "No"},
        {"role1": "Chemical|D1", "role2": "Disease|D3", "type": "CID"},
    ],
)
def test_json_facts_are_read_and_other_relations_counted(infons):
    document = {
        "id": 7,
        "passages": [{"offset": 0, "text": "", "sentences": [{"offset": 0, "text": TITLE}]}],
        "relations": [{"infons": infons}, {"infons": {"type": "event"}, "nodes": [{"refid": 1}]}],
    }
    [draft] = read_drafts(json.dumps({"documents": [document]}, indent=1), "bioc")
    assert (draft.text, draft.facts) == (TITLE, [("D1", "CID", "D3")])
    assert +draft.skipped == {"relations without a label and two mentions or ids": 1}


def test_spaces_at_the_ends_of_lines_move_no_mention():
    assert described(read_drafts(PUBTATOR.replace("\n", "  \n"), "pubtator")[0]) == MENTIONS
