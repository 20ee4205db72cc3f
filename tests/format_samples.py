"""One small corpus, written in every format. Each sample maps file names to their text."""

import json

TEXT = "Ada Byron joined Acme ."
WORDS = TEXT.split()
MENTIONS = [("Ada Byron", "PER"), ("Acme", "ORG")]
RELATIONS = [("Ada Byron", "works_for", "Acme")]

_ENTITIES, _LINK = [[0, 1, "PER"], [3, 3, "ORG"]], [0, 1, 3, 3, "works_for"]
_SPANS = [(0, 9, "Ada Byron", "PER"), (17, 21, "Acme", "ORG")]
_HEADS, _DEPS = [3, 1, 0, 3, 3], ["nsubj", "flat", "root", "obj", "punct"]
_PENN, _NER = ["NNP", "NNP", "VBD", "NNP", "."], ["PER", "PER", "O", "ORG", "O"]

JSONL = {
    "doc_id": "d1",
    "text": TEXT,
    "mentions": [{"start": s, "end": e, "text": t, "type": kind} for s, e, t, kind in _SPANS],
    "relations": [{"subject": "m1", "object": "m2", "label": "works_for"}],
}
DOCCANO = {
    "text": TEXT,
    "entities": [
        {"id": s, "start_offset": s, "end_offset": e, "label": kind} for s, e, _, kind in _SPANS
    ],
    "relations": [{"from_id": 0, "to_id": 17, "type": "works_for"}],
}
REGIONS = [
    {"id": kind, "type": "labels", "value": {"start": s, "end": e, "text": t, "labels": [kind]}}
    for s, e, t, kind in _SPANS
]
LINK = {"type": "relation", "from_id": "PER", "to_id": "ORG", "labels": ["works_for"]}
_ADA, _ACME = ({"start": s, "end": e, "text": t, "label": kind} for s, e, t, kind in _SPANS)
PRODIGY = {
    "text": TEXT,
    "answer": "accept",
    "spans": [_ADA, _ACME],
    "relations": [{"head_span": _ADA, "child_span": _ACME, "label": "works_for"}],
}
_TACRED = {
    **{"id": "d1", "token": WORDS, "relation": "works_for"},
    **{"subj_start": 0, "subj_end": 1, "subj_type": "PER"},
    **{"obj_start": 3, "obj_end": 3, "obj_type": "ORG"},
    **{"stanford_head": _HEADS, "stanford_deprel": _DEPS, "stanford_ner": _NER},
}
_SPERT = {
    "tokens": WORDS,
    "entities": [
        {"type": kind, "start": first, "end": last + 1} for first, last, kind in _ENTITIES
    ],
    "relations": [{"type": "works_for", "head": 0, "tail": 1}],
}
_CORENLP = {
    "tokens": [
        {"word": word, "lemma": word, "pos": pos, "ner": ner}
        | {"characterOffsetBegin": TEXT.index(word)}
        | {"characterOffsetEnd": TEXT.index(word) + len(word)}
        for word, pos, ner in zip(WORDS, _PENN, _NER, strict=True)
    ],
    "basicDependencies": [
        {"dep": _DEPS[i], "governor": head, "dependent": i + 1} for i, head in enumerate(_HEADS)
    ],
    "entitymentions": [
        {"tokenBegin": first, "tokenEnd": last + 1, "ner": kind} for first, last, kind in _ENTITIES
    ],
}
CONLLU = "# newdoc id = d1\n# global.Entity = eid-etype\n"
CONLLU += """\
1 Ada Ada PROPN _ _ 3 nsubj _ Entity=(e1-PER
2 Byron Byron PROPN _ _ 1 flat _ Entity=e1)
3 joined join VERB _ _ 0 root _ _
4 Acme Acme PROPN _ _ 3 obj _ Entity=(e2-ORG)
5 . . PUNCT _ _ 3 punct _ _
""".replace(" ", "\t")
ANN = "T1\tPER 0 9\tAda Byron\nT2\tORG 17 21\tAcme\nR1\tworks_for Arg1:T1 Arg2:T2\n"
APF = """<?xml version="1.0"?>
<source_file><document DOCID="d1">
<entity TYPE="PER" SUBTYPE="Individual"><entity_mention ID="1" TYPE="NAM">
<extent><charseq START="0" END="8">Ada Byron</charseq></extent>
<head><charseq START="0" END="2">Ada</charseq></head></entity_mention></entity>
<entity TYPE="ORG"><entity_mention ID="2" TYPE="NAM">
<extent><charseq START="17" END="20">Acme</charseq></extent>
<head><charseq START="17" END="20">Acme</charseq></head></entity_mention></entity>
<relation TYPE="works_for" SUBTYPE="staff"><relation_mention>
<relation_mention_argument REFID="2" ROLE="Arg-2"/>
<relation_mention_argument REFID="1" ROLE="Arg-1"/></relation_mention></relation>
</document></source_file>
"""


def label_studio_task(results, text=TEXT, **annotation):
    return json.dumps([{"data": {"text": text}, "annotations": [{"result": results} | annotation]}])


def _cell(value):
    return '"' + json.dumps(value).replace('"', '""') + '"'


_PUBTATOR = f"""d1|t|{TEXT}
d1\t0\t9\tAda Byron\tPER\tQ1
d1\t17\t21\tAcme\tORG\tQ2
d1\tworks_for\tQ1\tQ2
"""
_ANNOTATIONS = [
    {"id": kind, "infons": {"type": kind}, "text": t, "locations": [{"offset": s, "length": e - s}]}
    for s, e, t, kind in _SPANS
]
_BIOC = {
    "id": "d1",
    "passages": [{"offset": 0, "text": TEXT, "annotations": _ANNOTATIONS}],
    "relations": [{"infons": {"type": "works_for"}, "nodes": [{"refid": "PER"}, {"refid": "ORG"}]}],
}

SAMPLES = {
    "pubtator": {"in.txt": _PUBTATOR},
    "bioc": {"in.json": json.dumps({"documents": [_BIOC]})},
    "jsonl": {"in.jsonl": json.dumps(JSONL)},
    "text": {"in.txt": TEXT},
    "table": {
        "in.csv": "doc_id,text,mentions,relations\n"
        f"d1,{TEXT},{_cell(JSONL['mentions'])},{_cell(JSONL['relations'])}\n"
    },
    "brat": {"in.txt": TEXT, "in.ann": ANN},
    "doccano": {"in.jsonl": json.dumps(DOCCANO)},
    "label-studio": {"in.json": label_studio_task([*REGIONS, LINK])},
    "prodigy": {"in.jsonl": json.dumps(PRODIGY)},
    "conll": {"in.conll": "Ada B-PER\nByron I-PER\njoined O\nAcme B-ORG\n. O\n"},
    "conllu": {"in.conllu": CONLLU},
    "corenlp": {"in.json": json.dumps({"sentences": [_CORENLP]})},
    "semeval": {"in.txt": '1\t"<e1>Ada Byron</e1> joined <e2>Acme</e2> ."\nworks_for(e1,e2)\n'},
    "tacred": {"in.json": json.dumps([_TACRED])},
    "ace": {"in.sgm": f"<DOC><TEXT>{TEXT}</TEXT></DOC>", "in.apf.xml": APF},
    "crossre": {
        "in.jsonl": json.dumps(
            {"doc_key": "ai-dev-1", "sentence": WORDS, "ner": _ENTITIES}
            | {"relations": [[*_LINK, "", False]]}
        )
    },
    "dygie": {
        "in.jsonl": json.dumps(
            {"doc_key": "d1", "sentences": [WORDS], "ner": [_ENTITIES], "relations": [[_LINK]]}
        )
    },
    "spert": {"in.json": json.dumps([_SPERT])},
}
