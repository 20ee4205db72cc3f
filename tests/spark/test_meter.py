from contextlib import contextmanager

from sparkfcm.progress import WATCHER
from sparkfcm.spark.meter import metered


def test_tasks_are_counted_with_or_without_the_drivers_disk(spark, tmp_path):
    seen = []

    @contextmanager
    def watch(poll):
        yield
        seen.append(poll())

    token = WATCHER.set(watch)
    with metered(spark, "Counting", 100) as near:
        meters = [near, near._replace(file=tmp_path / "another host")]
        spark.sparkContext.parallelize([0, 1], 2).foreach(lambda i: meters[i].advance(10**i))
    WATCHER.reset(token)
    assert [(status.done, status.total) for status in seen] == [(11, 100)]
    assert not list(tmp_path.iterdir())
