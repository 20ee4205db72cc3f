import pytest
from builders import folder_of, table, toy_documents

import sparkfcm


def comparable(rows):
    return sorted(
        (row["doc_id"], row["subject_text"], row["relation"], round(row["probability"], 5))
        for row in rows
    )


@pytest.mark.parametrize("argument", ["struct(*)", "packed"])
def test_the_function_gives_the_rows_of_load(spark, documents, toy_relation_model, argument):
    packed = sparkfcm.register_function(spark, folder_of(toy_relation_model))
    twice = documents.union(documents).coalesce(1)  # so that ids repeat within one Arrow batch
    view = twice.withColumn("packed", packed) if argument == "packed" else twice
    rows = spark.sql(f"SELECT inline(extract_relations({argument})) FROM {{v}}", v=view).collect()
    expected = sparkfcm.load(folder_of(toy_relation_model)).relations(table(toy_documents()))
    assert comparable(rows) == comparable(expected.to_pylist() * 2)
    assert rows[0].metadata == {"desk": "news"}


def test_each_document_gets_its_own_entities(spark, documents, toy_entity_model):
    sparkfcm.register_function(spark, folder_of(toy_entity_model), name="names")
    rows = documents.selectExpr("words", "names(struct(*)).mention_text AS found").collect()
    assert [row.found for row in rows] == [[row.words[0], row.words[2]] for row in rows]
