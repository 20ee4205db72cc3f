import shutil

import pytest
from builders import folder_of, table, toy_documents
from pyspark.ml import Pipeline, PipelineModel
from pyspark.sql import functions as F

import sparkfcm
from sparkfcm import EntityClassifier, RelationExtractor, RelationExtractorModel, TextToDocuments
from sparkfcm.errors import SparkfcmError, UsageError
from sparkfcm.spark.failures import explained


def by_document(rows):
    return sorted((row["doc_id"], row["relation"], round(row["probability"], 5)) for row in rows)


def test_params_are_checked_and_have_accessors():
    estimator = RelationExtractor(model="fcm").setEpochs(3)
    assert (estimator.getModel(), estimator.getEpochs(), estimator.getSeed()) == ("fcm", 3, None)
    with pytest.raises(TypeError, match=r"'svm': Input should be 'hybrid'"):
        RelationExtractor(model="svm")
    with pytest.raises(TypeError, match=r"dropout.*less than or equal to 0.95"):
        EntityClassifier(dropout=2)
    with pytest.raises(UsageError, match=r"no Param 'maxIter'; it has .*epochs"):
        EntityClassifier(maxIter=2)


def test_a_pipeline_is_saved_fitted_saved_and_loaded(spark, documents, tmp_path):
    stages = [EntityClassifier(), RelationExtractor(devCol="held", epochs=5, minProbability=0.5)]
    Pipeline(stages=stages).save((tmp_path / "unfitted").as_uri())
    pipeline = Pipeline.load((tmp_path / "unfitted").as_uri())
    fitted = pipeline.fit(documents.withColumn("held", F.col("doc_id").endswith("7")))
    entities, relations = (stage.manifest for stage in fitted.stages)
    assert (relations["entity_model"], relations["recipe"]["epochs"]) == (entities["id"], 5)
    assert not relations["training"]["refit"]

    saved = (tmp_path / "fitted").as_uri()
    fitted.save(saved)
    loaded = PipelineModel.load(saved)
    loaded.write().overwrite().save(saved)  # over the files that it came from
    assert loaded.stages[1].getMinProbability() == 0.5
    unmarked = table(row | {"mentions": None, "relations": None} for row in toy_documents(12, 1))
    rows = loaded.transform(spark.createDataFrame(unmarked)).collect()
    assert len(rows) == 8

    for stage, name in zip(loaded.stages, ("entities", "relations"), strict=True):
        stage.publish(tmp_path / name)
    local = sparkfcm.load(tmp_path / "relations", tmp_path / "entities", min_probability=0.5)
    assert by_document(rows) == by_document(local.relations(unmarked).to_pylist())


def test_entities_may_be_cached_or_filtered(spark, documents, toy_entity_model, toy_relation_model):
    unmarked = table(row | {"mentions": None, "relations": None} for row in toy_documents(12, 1))
    texts = spark.createDataFrame(unmarked)
    finder = sparkfcm.EntityClassifierModel.of(toy_entity_model)
    relations = RelationExtractorModel.of(toy_relation_model).transform
    entities = finder.transform(texts)
    every = relations(entities).collect()

    cached = relations(entities.select("*").cache())
    assert cached.collect() == every
    one_pass = relations(entities)._jdf.queryExecution().optimizedPlan().toString()
    assert "Join" not in one_pass

    filtered = relations(entities.where("entity_class != 'PLACE'")).collect()
    expected = [row for row in every if "PLACE" not in (row.subject_type, row.object_type)]
    assert 0 < len(expected) < len(every)
    assert sorted(filtered) == sorted(expected)
    with pytest.raises(SparkfcmError, match="union of the documents"):
        relations(entities.union(finder.transform(documents)))

    fewer = finder.transform(documents).where(F.length("doc_id") < len("toy-0-100"))
    manifest = RelationExtractor(epochs=1).fit(fewer).manifest
    assert manifest["entity_model"] == toy_entity_model.id
    assert 50 < manifest["training"]["examples"] <= 100  # of 240 documents with one pair each


def test_a_stored_model_keeps_batch_and_metadata(spark, documents, toy_relation_model, tmp_path):
    shutil.copytree(folder_of(toy_relation_model), tmp_path / "model")
    model = RelationExtractorModel.open(spark, tmp_path / "model")
    shutil.rmtree(tmp_path / "model")
    rows = model.transform(documents.withColumn("batch", F.right("doc_id", F.lit(1)))).collect()
    assert len(rows) == 160
    assert all((row.batch, row.metadata) == (row.doc_id[-1], {"desk": "news"}) for row in rows)


def test_what_is_not_a_document_is_refused(spark, documents, toy_relation_model):
    model = RelationExtractorModel.open(spark, folder_of(toy_relation_model))
    texts = documents.select("doc_id", "text")
    for use in (model.transform, RelationExtractor().fit):
        with pytest.raises(SparkfcmError, match=r"lack the columns words.*TextToDocuments"):
            use(texts)
    with pytest.raises(SparkfcmError, match="no column 'body'"):
        TextToDocuments(textCol="body").transform(texts)
    with pytest.raises(SparkfcmError, match=r"document 'toy-.*one value per token"), explained():
        model.transform(documents.withColumn("heads", F.array(F.lit(-1)))).collect()


def test_a_file_of_cues_is_a_param(spark, documents, toy_relation_model, tmp_path):
    (cues := tmp_path / "cues.txt").write_text("[hedged]\njoined")
    model = RelationExtractorModel.open(spark, folder_of(toy_relation_model)).setCues(cues)
    model.save(str(tmp_path / "saved"))
    rows = RelationExtractorModel.load(str(tmp_path / "saved")).transform(documents)
    assert {row.assertion_cue for row in rows.collect()} == {"joined", None}


def test_the_guards_of_extract_apply(spark, documents, toy_relation_model):
    model = RelationExtractorModel.open(spark, folder_of(toy_relation_model))
    other_scheme = documents.withColumn("parse_scheme", F.lit("ud"))
    with pytest.raises(SparkfcmError, match=r"scheme 'ud'.*pass `anyParse=True`"), explained():
        model.transform(other_scheme).collect()
    assert model.transform(other_scheme, {model.anyParse: True}).count() == 160
    with pytest.raises(UsageError, match="no relation 'owns'"):
        model.setLabelProbabilities({"owns": 0.5}).transform(documents)
