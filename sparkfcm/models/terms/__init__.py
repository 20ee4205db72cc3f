"""The terms that a score is the sum of. Each has a forward step and an update."""
