"""`evaluate` counts exactly the rows that `extract` writes for the same texts unlabelled."""

import json
from collections import Counter

import pytest
from builders import NAMES, batch, folder_of
from hypothesis import example, given, settings
from hypothesis import strategies as st
from outcomes import extract

from sparkfcm.evaluation.evaluator import FOUND, GIVEN, Evaluator
from sparkfcm.evaluation.metrics import summarize
from sparkfcm.extraction.options import ExtractOptions
from sparkfcm.formats.local import read_documents

LABELS = ["works_for", "based_in", "founded"]
TYPES = {name: kind for kind, names in NAMES.items() for name in names}
TYPES |= {"Ada Byron": "PERSON", "Acme Robotics": "ORG"}
GAPS = [
    " of ",
    " joined ",
    " founded ",
    ", ",
    " and ",
    " is based in ",
    ". Then ",
    ".\n\n",
    "-",
    "",
]
HIDDEN = {GIVEN: ["relations"], FOUND: ["relations", "mentions"]}


def record(pieces, links):
    """A `jsonl` line. Each piece is a name, the parts of it that are mentions, and what follows."""
    text, mentions = "", []
    for name, parts, gap in pieces:
        for part in parts:
            start, end, _ = slice(*part).indices(len(name))
            place = {"start": len(text) + start, "end": len(text) + end}
            mentions.append({"id": f"m{len(mentions)}", "type": TYPES[name], **place})
        text += name + gap
    ids = [mention["id"] for mention in mentions]
    links = {(ids[s % len(ids)], label, ids[o % len(ids)]) for s, label, o in links if ids}
    relations = [{"subject": s, "label": y, "object": o} for s, y, o in sorted(links) if s != o]
    return {"text": text, "mentions": mentions, "relations": relations}


WHOLE, START, REST = (0, None), (0, 1), (1, None)
PARTS = st.sampled_from([[WHOLE]] * 4 + [[], [START], [REST], [WHOLE, REST]])
PIECES = st.tuples(st.sampled_from(list(TYPES)), PARTS, st.sampled_from(GAPS))
LINKS = st.tuples(st.integers(0, 9), st.sampled_from(LABELS), st.integers(0, 9))
RECORDS = st.builds(record, st.lists(PIECES, min_size=2, max_size=7), st.lists(LINKS, max_size=12))
CONTROLS = st.fixed_dictionaries(
    {"min_probability": st.sampled_from([None, 0, 0.9])},
    optional={
        "label_probabilities": st.just({"works_for": 0.6}),
        "allowed_types": st.just([("works_for", "PERSON", "ORG"), ("founded", "*", "PLACE")]),
        "max_token_distance": st.integers(1, 4),
        "max_dependency_distance": st.integers(1, 3),
        "type_map": st.just({"PLACE": "O"}),
    },
)
HARD = record(
    [
        ("Ada", [WHOLE], " of "),
        ("Acme", [WHOLE, REST], ", "),
        ("Bob", [WHOLE], " of "),
        ("Bolt", [WHOLE], " spoke.\n\nSo "),
        ("Dee", [WHOLE], " founded "),
        ("Crux", [START], ".\n\n"),
        ("Ada Byron", [WHOLE], " joined "),
        ("Acme Robotics", [WHOLE], " in March."),
    ],
    [(0, "works_for", 1), (3, "works_for", 4), (0, "founded", 6), (5, "founded", 6)],
)


def read(records):
    """Ingest refuses a batch whose mentions mostly cut words, so add sound ones for that check."""
    sound = record([("Ada", [WHOLE], " ")] * 40, [])
    return read_documents([*records, sound]).to_pylist()[:-1]


def without(records, fields):
    return [{name: value for name, value in r.items() if name not in fields} for r in records]


def score_rows(rows, records):
    """The counts of `evaluate`, worked out from the table's rows and the input alone."""
    gold = set()
    for number, given_record in enumerate(records):
        spans = {m["id"]: (m["start"], m["end"]) for m in given_record["mentions"]}
        for r in given_record["relations"]:
            gold.add((str(number), r["label"], *spans[r["subject"]], *spans[r["object"]]))
    columns = "doc_id relation subject_start subject_end object_start object_end"
    written = [tuple(row[name] for name in columns.split()) for row in rows]
    return {
        "output": Counter(row[1] for row in written),
        "right": Counter(row[1] for row in written if row in gold),
        "gold": Counter(row[1] for row in gold),
    }


def counted(summary):
    return {
        name: +Counter({label: score[name] for label, score in summary["labels"].items()})
        for name in ("output", "right", "gold")
    }


@settings(max_examples=30)
@example([HARD], {})
@given(st.lists(RECORDS, min_size=1, max_size=2), CONTROLS)
def test_relations(demo_relation_model, demo_entity_model, records, options):
    models = demo_relation_model, demo_entity_model
    counts = Evaluator(*models, ExtractOptions(**options)).count([batch(read(records))])
    for setting, fields in HIDDEN.items():
        unlabelled = read(without(records, fields))
        rows = extract(unlabelled, *models, **options)["relations"]
        assert counted(summarize(counts[setting], 0.5)) == score_rows(rows, records)


@settings(max_examples=15)
@example(HARD)
@given(RECORDS)
def test_found_entities(demo_entity_model, labelled):
    counts = Evaluator(demo_entity_model).count([batch(read([labelled]))])
    rows = extract(read_documents([labelled["text"]]).to_pylist(), None, demo_entity_model)
    written = [(r["mention_start"], r["mention_end"], r["entity_class"]) for r in rows["entities"]]
    gold = {(m["start"], m["end"], m["type"]) for m in labelled["mentions"]}
    micro = summarize(counts[FOUND], 0.5)["micro"]
    assert (micro["output"], micro["right"]) == (len(written), len(gold.intersection(written)))


def test_the_jobs(cli, demo_relation_model, demo_entity_model, tmp_path):
    def run(*call):
        outcome = cli(*call)
        assert outcome.status == 0, outcome.stderr
        return outcome.stdout

    def ingest(name, lines):
        file = tmp_path / f"{name}.jsonl"
        file.write_text("".join(json.dumps(line) + "\n" for line in lines))
        run("ingest", file, "--format", "jsonl", "--output", tmp_path / name)
        return tmp_path / name

    model = folder_of(demo_relation_model)
    options = "--entities", folder_of(demo_entity_model), "--min-probability", 0.1
    options += "--max-token-distance", 1, "--allow", "works_for=PERSON,ORG"
    labelled = ingest("labelled", [HARD | {"doc_id": "0"}])
    scores = json.loads(run("evaluate", model, labelled, *options, "--json"))
    assert scores["unreachable"]["across sentences"] == 1

    lines = [without([HARD], fields)[0] | {"doc_id": name} for name, fields in HIDDEN.items()]
    run(
        "extract", ingest("bare", lines), "--relations", model, *options, "--output", tmp_path / "t"
    )
    printed = run("sql", tmp_path / "t", "SELECT * FROM relations", "--format", "json")
    rows = [json.loads(line) for line in printed.splitlines()]
    for setting, summary in ((GIVEN, scores), (FOUND, scores["end_to_end"])):
        own = [row | {"doc_id": "0"} for row in rows if row["doc_id"] == setting]
        assert own, (setting, rows)
        assert counted(summary) == score_rows(own, [HARD])

    error = f"calibration error: {scores['row_calibration_error']:.3f}."
    assert scores["row_calibration_error"] != pytest.approx(scores["calibration_error"], abs=1e-3)
    assert error in run("evaluate", model, labelled, *options)
