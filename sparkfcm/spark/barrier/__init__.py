"""Runs one function on every rank of a Spark barrier stage, and sees it through faults."""

from sparkfcm.spark.barrier.driver import run_ranks
from sparkfcm.spark.barrier.rank import Work
from sparkfcm.spark.barrier.slots import available_slots, require_workers

__all__ = ["Work", "available_slots", "require_workers", "run_ranks"]
