"""Data-parallel SGD: shards, the loop and the collective."""
