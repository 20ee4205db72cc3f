"""Accuracy beside the papers': one command per table. `docs/accuracy.md` has the results."""
