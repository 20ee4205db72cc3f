from drafts import PARSED

from sparkfcm.extraction.extractor import Extractor, Setup
from sparkfcm.extraction.options import ExtractOptions
from sparkfcm.formats.local import read_documents
from sparkfcm.tally import Tally


def test_a_given_mention_keeps_its_characters_in_its_heads_sentence(toy_relation_model):
    spans = [(0, 3), (17, 31), (18, 21), (23, 26)]
    mentions = [{"start": start, "end": end, "type": "PERSON"} for start, end in spans]
    documents = read_documents([PARSED | {"mentions": mentions, "relations": None}])
    extractor = Extractor(
        Setup(toy_relation_model, None, ExtractOptions(min_probability=0, any_parse=True))
    )
    parts = extractor.extract(documents.to_batches()[0], Tally())
    rows = [row for table, part in parts if table == "relations" for row in part.to_pylist()]
    pairs = {
        (row["sentence_index"], *sorted([row["subject_text"], row["object_text"]])) for row in rows
    }
    assert pairs == {(0, "Ada", "cme"), (1, "Acme. She left", "She")}
