import json
import subprocess
import sys

from builders import folder_of
from drafts import PARSED, parsed_line


def test_a_local_model_is_described_without_a_heavy_library(toy_relation_model):
    launcher = [sys.executable, "-X", "importtime", "-m", "sparkfcm.commands.console.submit"]
    call = [*launcher, "jobs", "inspect", folder_of(toy_relation_model)]
    done = subprocess.run(call, capture_output=True, text=True, check=True)
    assert "spouse between the mentions married on the path married" in " ".join(
        done.stdout.split()
    )
    assert not {"numpy", "pyspark"} & set(done.stderr.split())


def test_a_model_at_a_uri_is_described(cli, toy_entity_model):
    facts = json.loads(cli("inspect", folder_of(toy_entity_model).as_uri(), "--json").stdout)
    assert (facts["model_id"], facts["labels"]) == (toy_entity_model.id, ["ORG", "PERSON", "PLACE"])
    assert "Oslo" in facts["signals"]["PLACE"]["in the mention"]


def test_documents_are_described(cli, tmp_path):
    spans = [(0, 9, "PER"), (10, 16, "O"), (17, 21, "ORG"), (21, 22, "ORG"), (23, 26, "PER")]
    mentions = [{"start": start, "end": end, "type": kind} for start, end, kind in spans]
    links = [("m1", "m3", "works_for"), ("m1", "m3", "founded"), ("m5", "m3", "left")]
    relations = [{"subject": s, "object": o, "label": label} for s, o, label in links]
    lines = [
        parsed_line(mentions=mentions, relations=relations, sentences=[[0, 22], [23, 32]]),
        parsed_line(doc_id="d2", labelled_pairs="listed", relations=PARSED["relations"] * 2),
        parsed_line(doc_id="d3", relations=None),
    ]
    (tmp_path / "in.jsonl").write_text("\n".join(lines))
    (tmp_path / "glove.txt").write_text("ada 1 0\njoined 0 1\nshe 1 1\nleft 2 1\n. 1 2\nAcme 3 1")
    docs = tmp_path / "docs"
    cli("ingest", tmp_path / "in.jsonl", "--format", "jsonl", "--output", docs, "--batch", "b")
    call = ["inspect", docs, "--vectors", tmp_path / "glove.txt", "--batch", "b"]

    expected = {
        **{"batches": ["b"], "documents": 3, "sentences": 6, "tokens": 24, "mentions": 9},
        **{"relations": 4, "pairs": 5, "labelled_pairs": 4, "positive_share": 0.5},
        "types": {"PER": 4, "ORG": 2, "O": 1},
        "labels": {"works_for": 2, "founded": 1, "left": 1},
        "unreachable": {"across sentences": 1},
        "without_vector_share": 0.125,
        "commonest_without_vector": ["Byron"],
        "skipped": {"repeated relations": 1},
    }
    report = json.loads(cli(*call, "--json").stdout)
    assert {name: report[name] for name in expected} == expected
    assert "positive share 50.0%" in " ".join(cli(*call).stdout.split())
