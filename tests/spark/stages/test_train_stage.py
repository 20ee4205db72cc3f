import hashlib
import os

import numpy as np
from builders import table, tiny_request, toy_documents
from outcomes import f1
from pyspark.sql import functions as F

from sparkfcm.spark.barrier.driver import run_ranks
from sparkfcm.spark.stages.train import Data, Training
from sparkfcm.training.distributed.collective import Rank, Supervisor
from sparkfcm.training.examples.split import DEV
from sparkfcm.training.examples.stats import table_stats

ROWS = toy_documents(120)


def test_two_ranks_in_separate_processes_end_with_identical_weights(spark, tmp_path):
    """Twice: with the documents shared out, and with one rank that has none."""
    tasks = [
        tiny_request(tmp_path, kind, epochs=1, fine_tune=True).plan(table_stats(table(ROWS), kind))
        for kind in ("relations", "entities")
    ]

    def work(batches, worker):
        batches = list(batches)
        marks = [os.getpid(), sum(map(len, batches))]
        for task in tasks:
            for own in (batches, batches * worker.collective.rank):
                (folder := worker.scratch / str(len(marks))).mkdir()
                arrays = task.run(own, Rank(worker.collective, Supervisor(), folder)).arrays
                content = b"".join(array.tobytes() for array in arrays.values())
                marks.append(int.from_bytes(hashlib.sha256(content).digest()[:7]))
        return {"marks": worker.collective.allgather(np.array([marks]))}

    shards = spark.createDataFrame(table(ROWS)).withColumn(DEV, F.lit(False))
    result = run_ranks(shards.repartition(2, "doc_id"), work, workers=2, on_progress=dict)
    (pid, documents, *digests), (other_pid, others, *other_digests) = result["marks"].tolist()
    assert pid != other_pid
    assert 0 < documents == len(ROWS) - others < len(ROWS)
    assert digests == other_digests
    assert len(set(digests)) == 4


def test_two_workers_give_one_model_however_the_input_is_partitioned(spark, tmp_path_factory):
    request, models = tiny_request(tmp_path_factory.mktemp("vectors"), epochs=4), []
    for rows, partitions in ((ROWS, 1), (ROWS[::-1], 3)):
        data = Data(spark.createDataFrame(table(rows)).repartition(partitions))
        models.append(Training(request, data, workers=2).run(tmp_path_factory.mktemp("model")))
    assert models[0].id == models[1].id
    assert models[0].manifest.training.workers == 2
    assert f1(models[0], toy_documents(60, seed=1)) == 1
