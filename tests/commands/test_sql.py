import csv
import io
import json

import pytest
from stored import publish, rows_of

from sparkfcm.spark.io.tables.layouts import TABLES

TEXTS = ["=1+1", " @x", "a\x1b[2J\x9b\rb", "two\r\nlines, 東京"]
QUERY = "SELECT subject_text, subject_start AS n, model_id FROM relations ORDER BY n DESC;"


@pytest.fixture(scope="module")
def tables(spark, tmp_path_factory):
    path = tmp_path_factory.mktemp("sql") / "tables"
    rows = [{"subject_text": text, "subject_start": -n} for n, text in enumerate(TEXTS)]
    publish(spark, path, TABLES, [rows_of(TABLES, "relations", "007", *rows)])
    return path


def test_json_is_exact_and_safe_to_print(cli, tables):
    lines = cli("sql", tables, QUERY, "--format", "json").stdout.splitlines()
    assert all(line.isprintable() for line in lines)
    assert [json.loads(line) for line in lines] == [
        {"subject_text": text, "n": -n, "model_id": None} for n, text in enumerate(TEXTS)
    ]


def test_csv_holds_no_formula_and_keeps_its_numbers(cli, tables):
    output = cli("sql", tables, QUERY, "--format", "csv").stdout
    assert list(csv.reader(io.StringIO(output, newline=""))) == [
        ["subject_text", "n", "model_id"],
        ["'=1+1", "0", ""],
        ["' @x", "-1", ""],
        [r"a\x1b[2J\x9b\rb", "-2", ""],
        [TEXTS[3], "-3", ""],
    ]


def test_a_table_is_aligned_and_safe_to_print(cli, tables):
    assert cli("sql", tables, QUERY).stdout.splitlines() == [
        r"subject_text         n  model_id",
        r"------------------  --  --------",
        r"=1+1                 0  NULL",
        r" @x                 -1  NULL",
        r"a\x1b[2J\x9b\rb     -2  NULL",
        r"two\r\nlines, 東京  -3  NULL",
    ]


def test_empty_tables_and_runs_are_there(cli, tables):
    query = "SELECT batch, counts, (SELECT count(*) FROM entities JOIN rejected) AS batch FROM runs"
    _, (batch, counts, pairs) = csv.reader(
        cli("sql", tables, query, "--format", "csv").stdout.splitlines()
    )
    assert (batch, json.loads(counts)["relations"], pairs) == ("007", 4, "0")
    assert "mention_text" in cli("sql", tables, "DESCRIBE entities").stdout


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("SELEC 1", "Syntax error"),
        ("", "Syntax error"),
        ("SELECT subject FROM relations", "`subject` cannot be resolved"),
        (
            "SELECT * FROM relation",
            "The tables are relations, entities, rejected, versions, runs, document_facts, facts.",
        ),
        ("SELECT int(subject_text) FROM relations WHERE subject_start = -2", "cannot be cast"),
        ("INSERT OVERWRITE DIRECTORY '{}' USING csv SELECT 1", "only reads"),
        ("WITH a AS (SELECT 1) INSERT OVERWRITE DIRECTORY '{}' USING csv FROM a", "only reads"),
        ("FROM runs INSERT OVERWRITE DIRECTORY '{}' USING csv SELECT batch", "only reads"),
    ],
)
def test_a_bad_query_gets_one_line(cli, tables, tmp_path, query, message):
    outcome = cli("sql", tables, query.format(tmp_path / "out"))
    assert (outcome.status, outcome.stdout) == (1, "")
    assert message in outcome.stderr
    assert outcome.stderr.removesuffix("\n").isprintable()


def test_no_program_runs_and_no_other_file_is_read(cli, tables, tmp_path):
    (tmp_path / "notes").write_text("private")
    for query in (
        f"SELECT TRANSFORM(batch) USING 'touch {tmp_path}/ran' AS (a) FROM runs",
        f"SELECT * FROM text.`{tmp_path}/notes`",
    ):
        assert cli("sql", tables, query)[:2] == (1, "")
    assert not (tmp_path / "ran").exists()


def test_a_string_is_never_substituted(cli, tables):
    output = cli("sql", tables, "SELECT '${env:PATH}' AS a", "--format", "json").stdout
    assert json.loads(output) == {"a": "${env:PATH}"}
