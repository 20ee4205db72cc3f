from sparkfcm.annotation.components import run_components
from sparkfcm.annotation.pipeline import load_pipeline
from sparkfcm.installed import DEFAULT_PIPELINE

TEXTS = [
    "Ada Byron joined Acme Robotics in March. She didn't stay in Oslo, though; Leeds paid $40.",
    "Yes",
    "The lamp that Grace bought from Corvane Ltd. on 3 May 1998 is gonna be sold.",
]
LAYERS = ["TAG", "POS", "LEMMA", "HEAD", "DEP", "SENT_START", "ENT_IOB", "ENT_TYPE"]


def test_the_components_give_what_spacy_gives():
    nlp = load_pipeline(DEFAULT_PIPELINE)._nlp
    for skipped in ([], ["ner"]):
        ours = run_components(nlp, list(map(nlp.make_doc, TEXTS)), skipped)
        for doc, expected in zip(ours, nlp.pipe(TEXTS, disable=skipped), strict=True):
            assert doc.to_array(LAYERS).tolist() == expected.to_array(LAYERS).tolist()
        assert bool(ours[0].ents) == (not skipped)
