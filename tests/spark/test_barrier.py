import os
import signal
import time
from pathlib import Path

import numpy as np
import psutil
import pytest

from sparkfcm.errors import DocumentError, SparkfcmError
from sparkfcm.spark.barrier.driver import run_ranks
from sparkfcm.spark.barrier.slots import available_slots
from sparkfcm.training.distributed.collective import SingleWorker


def run(spark, work, *, workers=2, rows=10, on_progress=print, **options):
    numbers = spark.range(10, numPartitions=1).where(f"id * id < {rows * rows}")
    shards = numbers.repartition(workers, "id").sortWithinPartitions("id")
    return run_ranks(shards, work, workers=workers, on_progress=on_progress, **options)


def test_one_worker_reads_its_shard_in_order_without_horovod(spark):
    def work(batches, worker):
        assert isinstance(worker.collective, SingleWorker)
        return {"ids": np.concatenate([batch["id"] for batch in batches])}

    assert run(spark, work, workers=1)["ids"].tolist() == list(range(10))


def test_two_ranks_exchange_arrays_from_separate_processes(spark):
    def work(batches, worker):
        rank = worker.collective.rank
        ids = np.array([i for batch in batches for i in batch["id"].to_pylist()], np.int64)
        (worker.scratch / "spool").write_bytes(ids.tobytes())
        total = np.full((2, 3), rank + 1, np.float32)
        worker.collective.allreduce(total)
        worker.collective.allreduce(total)
        count = np.array([len(ids)])
        worker.collective.allreduce(count)
        worker.collective.allreduce(np.zeros(0))
        sockets = psutil.Process().net_connections()
        return {
            "total": total,
            "count": count,
            "pids": worker.collective.allgather(np.array([os.getpid()])),
            "ragged": worker.collective.allgather(np.full((1 + 2 * rank, 2), rank, np.int32)),
            "one_empty": worker.collective.allgather(np.ones((rank, 4))),
            "all_empty": worker.collective.allgather(np.ones((0, 4), np.float32)),
            "listening": np.array([s.laddr.ip for s in sockets if s.status == "LISTEN"]),
            "scratch": np.array(str(worker.scratch)),
        }

    result = run(spark, work, rows=1)  # One partition is empty.
    assert result["total"].tolist() == [[6, 6, 6]] * 2
    assert result["count"].tolist() == [1]
    assert len(set(result["pids"])) == 2
    assert result["ragged"].tolist() == [[0, 0], [1, 1], [1, 1], [1, 1]]
    assert result["one_empty"].tolist() == [[1, 1, 1, 1]]
    assert result["all_empty"].shape == (0, 4)
    assert set(result["listening"]) == {"127.0.0.1"}
    assert not Path(result["scratch"].item()).exists()


def test_a_slow_reader_is_not_taken_for_frozen(spark):
    def work(batches, worker):
        time.sleep(4 * worker.collective.rank)
        return {"rows": worker.collective.allgather(np.array([sum(map(len, batches))]))}

    assert run(spark, work, frozen_after=3)["rows"].sum() == 10


def test_the_first_real_error_is_raised_as_itself(spark):
    def work(batches, worker):
        worker.collective.allreduce(np.ones(1))
        if worker.collective.rank == 1:
            raise DocumentError("its parse has a cycle", "d7")
        worker.collective.allreduce(np.ones(1))

    with pytest.raises(DocumentError, match=r"^document 'd7': its parse has a cycle$"):
        run(spark, work)


def test_a_bug_shows_its_traceback_and_is_not_retried(spark):
    def work(batches, worker):
        worker.supervisor.report({"epoch": 1})
        return {}["weights"]

    progress = []
    with pytest.raises(RuntimeError, match=r"(?s)rank 0 failed.*in work.*KeyError: 'weights'"):
        run(spark, work, workers=1, on_progress=progress.append)
    assert progress == [{"epoch": 1}]


@pytest.mark.parametrize(
    ("workers", "fault"), [(2, signal.SIGKILL), (2, signal.SIGSTOP), (1, signal.SIGKILL)]
)
def test_a_killed_or_frozen_worker_resumes_from_the_checkpoint(spark, tmp_path, workers, fault):
    def work(batches, worker):
        saved = worker.supervisor.load_checkpoint()
        state = saved or {"epoch": np.array(0), "weights": np.ones(3)}
        for epoch in range(state["epoch"] + 1, 5):
            worker.collective.allreduce(state["weights"])
            if epoch == 3 and not saved and worker.collective.rank == worker.collective.size - 1:
                while (worker.supervisor.load_checkpoint() or {}).get("epoch") != 2:
                    time.sleep(0.01)
                os.kill(os.getpid(), fault)
            state["weights"] += worker.collective.allgather(np.ones(1)).sum()
            if worker.collective.rank == 0:
                worker.supervisor.save_checkpoint({**state, "epoch": np.array(epoch)})
                worker.supervisor.report({"epoch": epoch})
        return state

    progress = []
    options = {"frozen_after": 3} if fault == signal.SIGSTOP else {}
    result = run(
        spark, work, workers=workers, on_progress=progress.append, checkpoints=tmp_path, **options
    )
    assert [report["epoch"] for report in progress] == [1, 2, 3, 4]
    assert result["weights"].tolist() == [{1: 5, 2: 46}[workers]] * 3
    assert [path.name for path in tmp_path.iterdir()] == ["checkpoint.arrays"]


def test_retries_end_with_the_cause(spark):
    with pytest.raises(SparkfcmError, match=r"4 times \(last: Python worker exited unexpectedly"):
        run(spark, lambda *_: os._exit(1), workers=1)


def test_progress_arrives_while_training_and_ctrl_c_cancels_the_job(spark):
    def work(batches, worker):
        worker.supervisor.report({"pid": os.getpid()})
        time.sleep(600)

    def interrupt(progress):
        workers.append(psutil.Process(progress["pid"]))
        raise KeyboardInterrupt

    workers = []
    with pytest.raises(KeyboardInterrupt):
        run(spark, work, workers=1, on_progress=interrupt)
    assert psutil.wait_procs(workers, timeout=60) == (workers, [])


def test_input_without_rows_is_refused(spark):
    def work(batches, worker):
        raise SparkfcmError("there is nothing to train on")

    with pytest.raises(SparkfcmError, match="nothing to train on"):
        run(spark, work, rows=0)


def test_too_few_slots_name_the_setting(spark):
    assert available_slots(spark) == 2
    with pytest.raises(SparkfcmError, match=r"task slots for 2.*local\[3\]"):
        run(spark, lambda *_: None, workers=3)
