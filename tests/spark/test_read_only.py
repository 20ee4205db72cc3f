"""Statements are only judged here, never run."""

import pytest

from sparkfcm.errors import SparkfcmError
from sparkfcm.spark.sql.read_only import check_only_reads

QUERIES = [
    "SELECT TRANSFORM(id) USING 'cat' AS (a) FROM range(1)",
    "FROM range(1) MAP id USING 'cat' AS (a)",
    "SELECT * FROM text.`{file}`",
    "SELECT * FROM BinaryFile.`{file}`",
    "SELECT * FROM csv.notes",
    "TABLE text.`{file}`",
    "SELECT * FROM IDENTIFIER('text.`{file}`')",
    "SELECT * FROM IDENTIFIER('te' || 'xt.`{file}`')",
    "SELECT * FROM relations WITH ('path' = '{file}')",
    "SELECT reflect('java.lang.Math', 'abs', -1)",
    "SELECT `Java_Method`('java.lang.Math', 'abs', -1)",
    "SELECT system.builtin.try_reflect('java.lang.Math', 'abs', -1)",
    "SELECT IDENTIFIER('reflect')('java.lang.Math', 'abs', -1)",
    "SELECT IDENTIFIER('ref' || 'lect')('java.lang.Math', 'abs', -1)",
    "SELECT transform(array(1), x -> CASE WHEN true THEN reflect('java.lang.Math', 'abs', x) END)",
    "FROM range(1) |> EXTEND reflect('java.lang.Math', 'abs', id)",
    "SELECT from_xml('<a/>', 'a INT', map('rowValidationXSDPath', '{file}'))",
]
PLACES = [
    "{}",
    "SELECT 1 WHERE EXISTS ({})",
    "SELECT 1 FROM range(1) ORDER BY 1 IN ({})",
    "WITH a AS (WITH b AS ({}) SELECT * FROM b) SELECT * FROM a",
    "SELECT * FROM range(1), LATERAL ({})",
    "SELECT * FROM explode(array(({})))",
    "EXPLAIN COST {}",
    "DESCRIBE QUERY {}",
]
STATEMENTS = [
    "EXECUTE IMMEDIATE 'SELECT 1'",
    "INSERT INTO relations SELECT * FROM relations",
    "INSERT OVERWRITE DIRECTORY '{file}' USING csv SELECT 1",
    "CREATE TEMP VIEW v USING text OPTIONS (path '{file}')",
    "DROP VIEW facts",
    "CACHE TABLE relations",
    "CALL some.procedure()",
    "ADD JAR '{file}'",
    "SET a = b",
    "USE default",
]


@pytest.mark.parametrize("query", QUERIES)
def test_code_and_files_are_refused_anywhere_in_a_query(spark, tmp_path, query):
    for place in PLACES:
        with pytest.raises(SparkfcmError, match="only reads"):
            check_only_reads(spark, place.format(query.format(file=tmp_path / "notes")))


def test_other_statements_are_refused(spark, tmp_path):
    explained = [f"EXPLAIN {statement}" for statement in STATEMENTS]
    for statement in [*STATEMENTS, *explained, "BEGIN SELECT 1; END"]:
        with pytest.raises(SparkfcmError, match="only reads"):
            check_only_reads(spark, statement.format(file=tmp_path / "notes"))


def test_ordinary_queries_pass(spark):
    spark.sql("CREATE OR REPLACE VIEW default.known AS SELECT 1 AS a")
    for statement in [
        "SELECT 'TRANSFORM(a) USING text.`/x`' AS reflect, transform(array(1), x -> x); -- end",
        "SELECT text.doc_id FROM documents AS text JOIN relations USING (doc_id)",
        "WITH RECURSIVE n(i) AS (VALUES 1 UNION ALL SELECT i + 1 FROM n WHERE i < 3) TABLE n",
        "SELECT rank() OVER w FROM facts WHERE subject IN ('a', 'b') WINDOW w AS (ORDER BY object)",
        "SELECT * FROM relations PIVOT (count(*) FOR relation IN ('a')) LIMIT 1",
        "SELECT /*+ BROADCAST(k) */ * FROM facts ANTI JOIN default.known k ON k.a = documents",
        "SELECT cast(k AS decimal(3, 1)) FROM runs LATERAL VIEW explode(counts) AS k, v",
        "FROM relations |> AGGREGATE count(*) GROUP BY relation",
        "SELECT IDENTIFIER('relation') FROM IDENTIFIER('relations')",
        "/* why */ EXPLAIN FORMATTED SELECT * FROM facts",
        "DESC relations doc_id",
        "DESCRIBE FUNCTION upper",
        "SHOW TABLES",
        "SHOW COLUMNS IN facts",
        "SHOW FUNCTIONS",
    ]:
        assert check_only_reads(spark, statement) is None
