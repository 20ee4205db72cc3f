import ipaddress
import os
import sys

import psutil


def test_the_users_master_wins_over_the_default(spark):
    assert spark.sparkContext.master == "local[2]"


def test_workers_run_this_python_on_one_thread_and_only_loopback_listens(spark):
    def describe(_):
        import pyspark

        return sys.executable, os.environ["OPENBLAS_NUM_THREADS"], ".zip" in pyspark.__file__

    workers = spark.sparkContext.parallelize([0], 1).map(describe).collect()
    assert workers == [(sys.executable, "1", False)]

    jvm = psutil.Process(spark.sparkContext._gateway.proc.pid)
    sockets = [c for p in (jvm, *jvm.children(recursive=True)) for c in p.net_connections()]
    hosts = {c.laddr.ip.removeprefix("::ffff:") for c in sockets if c.status == "LISTEN"}
    assert {ipaddress.ip_address(host).is_loopback for host in hosts} == {True}
