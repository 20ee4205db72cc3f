import json
import re

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from builders import folder_of
from hypothesis import given
from hypothesis import strategies as st

import sparkfcm
from sparkfcm.documents.names import fold
from sparkfcm.documents.validation import accept
from sparkfcm.errors import UsageError
from sparkfcm.extraction.identity.names import fold_names
from sparkfcm.extraction.identity.resolution import identify
from sparkfcm.extraction.options import ExtractOptions
from sparkfcm.formats.local import read_documents
from sparkfcm.formats.options import IngestOptions

TYPES = {"[": "PERSON", "<": "ORG", "{": "PLACE"}


def record(marked):
    """[A person], <an organisation> and {a place=its id}."""
    text, mentions = "", []
    for piece in re.split(r"(\[.*?\]|<.*?>|\{.*?\})", marked):
        if kind := TYPES.get(piece[:1]):
            piece, _, entity_id = piece[1:-1].partition("=")
            span = {"start": len(text), "end": len(text) + len(piece)}
            mentions.append(span | {"type": kind, "entity_id": entity_id})
        text += piece
    return {"text": text, "mentions": mentions}


def entities(*texts, aliases=None):
    table = read_documents(map(record, texts), IngestOptions(parse=False))
    docs = accept(table.to_batches()[0], ())
    found = identify(docs, docs.given_mentions, ExtractOptions(aliases=aliases).aliases)
    return found.field("entity").to_pylist()


@pytest.mark.parametrize(
    ("folded", "names"),
    [
        ("al qaeda", ["al Qaeda", "al-Qaeda", "Al  Qaeda's", "AL\u2013QAEDA \u2019s", "al\nQaeda"]),
        ("us", ["U.S.", "the US", "The U.S.'s"]),
        ("acme inc", ["Acme, Inc.", "“Acme® Inc”"]),
        ("zoë obrien", ["Zoe\u0308 O'Brien", "ZOË O\u2019BRIEN"]),
        ("!!!", ["!!!"]),
    ],
)
def test_spellings_fold_to_one_name(folded, names):
    assert set(map(fold, names)) == {folded}


def test_what_tells_names_apart_is_kept():
    names = "C|C++|C#|CD4|CD4+|CD4-|2.5|25|2-5|5|-5|A-10|10|A. Smith|Smith|vitamin A|vitamin|कि|का"
    assert len(set(map(fold, names.split("|")))) == names.count("|") + 1


@given(st.lists(st.lists(st.sampled_from([*"aAn1 .-'sé", "the "]), min_size=1).map("".join)))
def test_the_short_cut_folds_alike(names):
    assert fold_names(pa.array(names, pa.string())).to_pylist() == list(map(fold, names))


@pytest.mark.parametrize(
    ("text", "last"),
    [
        ("[Ada Byron] left. We met [Byron]", "ada byron"),
        ("[Ada Byron] left. We met [Dr. Byron]", "ada byron"),
        ("[Ada Byron=Q1] left. We met [Byron]", "Q1"),
        ("[Ada Byron] left. We met [Byron=Q2]", "Q2"),
        ("[Ada Byron] met [Tom Byron]. We met [Byron]", "byron"),
        ("[Ada Byron] met [Byron Lee]. We met [Byron]", "byron"),
        ("[Al Byron] met [Al Byron Jr.] and we met [Byron]", "byron"),
        ("[Tom Byron] left. We met Mrs. [Byron]", "byron"),
        ("[Tom Byron] left. Mr. [Byron] met Ms. [Byron]", "byron"),
        ("[Henry Ford] founded <Ford>", "ford"),
        ("{New York} is far from {York}", "york"),
        ("<The World Health Organization> (WHO) met. Ask <WHO>", "world health organization"),
        ("<WHO> (<World Health Organization>) met. Ask <the WHO>", "world health organization"),
        ("<Acme Labs> (AL) and <Air Lines> (AL) met. Ask <AL>", "al"),
        ("<Acme Labs> (AL) is in {AL}", "al"),
        ("<Acme Labs> met. Ask <AL>", "al"),
        ("<Acme Labs> (UK) met. Ask <UK>", "uk"),
        ("{Miami} (MI) is not in {MI}", "mi"),
        ("[Ada Byron] joined <Acme>. [She] left.", "ada byron"),
        ("[Ada Byron] came. [Byron] joined <Acme>. [She] left.", "ada byron"),
        ("We met [Ada], [who] left.", "ada"),
        ("[Ada] met [Eve]. [She] left.", None),
        ("[Ada] called the nurse. [She] left.", None),
        ("[Ada] lost her driver. [He] left.", None),
        ("<Acme> grew. <It> moved.", None),
        ("[She=Q1] left.", "Q1"),
    ],
)
def test_a_mention_joins_another_only_where_that_is_sure(text, last):
    assert entities(text)[-1] == last


def test_nothing_joins_across_documents():
    texts = "[Ada Byron] joined <Acme Labs> (AL).", "[She] met [Byron] at <AL>.", "Nobody."
    assert entities(*texts)[2:] == [None, "byron", "al"]
    assert entities("Nobody.") == []


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "alias,entity,type\nBig Blue,IBM,\nAda Byron,Q1,PERSON\n"),
        ("A.CSV", "\ufeffAlias;Entity;Type\r\nbig-blue; IBM ;\r\n;;\r\nAda Byron;Q1;PERSON\r\n"),
        ("a.tsv", "entity\talias\ttype\tnote\nQ1\tAda Byron\tPERSON\t\nIBM\tBig Blue\t\tx"),
        ("a.jsonl", None),
        ("a.parquet", None),
    ],
)
def test_aliases_are_read_as_people_save_them(tmp_path, name, content):
    rows = [
        {"alias": "Big Blue", "entity": "IBM", "type": None},
        {"alias": "Ada Byron", "entity": "Q1", "type": "PERSON"},
    ]
    path = tmp_path / name
    path.write_bytes((content or "\n".join(map(json.dumps, rows))).encode())
    if name.endswith("parquet"):
        pq.write_table(pa.Table.from_pylist(rows), path)
    text = "<Big Blue's> <I.B.M.> [Ada Byron] [Byron] <Ada Byron> <Big Blue=Q9>"
    assert entities(text, aliases=path) == ["IBM", "IBM", "Q1", "Q1", "ada byron", "Q9"]


def test_aliases_form_no_chains():
    assert entities("<X> <Y> <Z>", aliases={"X": "Y", "Y": "Z"}) == ["Y", "Z", "Z"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"alias,entity\nIBM,Q1\ni.b.m.,Q2", "both 'Q1' and 'Q2'"),
        (b"alias,entity\nIBM,", "a.csv:2: has no entity"),
        (b"name,id\nIBM,Q1", "no column 'alias'"),
        (b"alias,entity\nZo\xeb,Q1", "not utf-8"),
        (None, "no such file"),
    ],
)
def test_bad_aliases_are_refused(tmp_path, content, cause):
    if content:
        (tmp_path / "a.csv").write_bytes(content)
    with pytest.raises(UsageError, match=cause):
        ExtractOptions(aliases=tmp_path / "a.csv")


def test_a_batch_records_what_the_aliases_mean():
    tables = None, {"a": "1", "b": "2"}, {"B": "2", "a": "1"}, {"a": "2", "b": "2"}
    none, one, same, other = (ExtractOptions(aliases=table).settings for table in tables)
    assert "aliases" not in none
    assert one == same != other


def test_both_tables_name_the_entities(toy_relation_model):
    model = sparkfcm.load(folder_of(toy_relation_model), aliases={"Acme": "Q7"}, any_parse=True)
    document = record("[Eve Ada] slept. [Ada] joined <Acme> last week.")
    assert model.entities(document)["entity"].to_pylist() == ["eve ada", "eve ada", "Q7"]
    columns = ["subject_entity", "subject_name", "object_entity", "object_name"]
    [row] = model.relations(document).select(columns).to_pylist()
    assert list(row.values()) == ["eve ada", "Eve Ada", "Q7", "Acme"]
