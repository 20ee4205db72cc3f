"""Runs one function on every rank of a Spark barrier stage, and sees it through faults."""
