import json

import pyarrow.parquet as pq

RIGHT = {
    ("Brindlewood Robotics", "acquired", "Sennet Vision"),
    ("Meridell Group", "acquired", "Quarrow Bank"),
    ("Kinsale Biotech", "acquired", "Orchard Diagnostics"),
    ("Brindlewood Robotics", "based_in", "Sheffield"),
    ("Ostler Foods", "based_in", "Minneapolis"),
    ("Kinsale Biotech", "based_in", "Galway"),
    ("Alma Torvik", "born_in", "Trondheim"),
    ("Lucien Abadie", "born_in", "Marseille"),
    ("Nikhil Varadan", "born_in", "Chennai"),
    ("Alma Torvik", "founded", "Greywater Labs"),
    ("Imogen Sarratt", "founded", "Hexley Software"),
    ("Yara Mendonza", "founded", "Lanternfish Games"),
    ("Caleb Winstone", "works_for", "Ferndale Turbines"),
    ("Renata Sobczak", "works_for", "Ostler Foods"),
    ("Lucien Abadie", "works_for", "Tamarind Airlines"),
    ("Nikhil Varadan", "works_for", "Stonecrop Capital"),
}


def test_the_demo_prints_right_rows(cli, tmp_path):
    outcome = cli("demo", "--output", tmp_path)
    assert outcome.status == 0, outcome.stderr
    rows = pq.read_table(tmp_path / "tables" / "relations").to_pylist()
    found = {(row["subject_text"], row["relation"], row["object_text"]) for row in rows}
    assert len(found - RIGHT) <= 1
    assert len(RIGHT - found) <= 2
    lines = outcome.stdout.splitlines()
    assert all(any(all(part in line for part in row) for line in lines) for row in found)
    assert "./spark-submit.sh train extractor" in outcome.stdout
    manifest = json.loads((tmp_path / "model" / "manifest.json").read_text())
    assert [manifest[part]["training"]["workers"] for part in ("entities", "relations")] == [2, 2]


def test_the_demo_leaves_a_folder_that_is_not_its_own(cli, tmp_path):
    (tmp_path / "docs").mkdir()
    outcome = cli("demo", "--output", tmp_path)
    assert (outcome.status, [path.name for path in tmp_path.iterdir()]) == (1, ["docs"])
    assert "the demo did not write it" in outcome.stderr
