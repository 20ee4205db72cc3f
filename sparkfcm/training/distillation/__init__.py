"""A teacher labels unlabelled text, and the fast model learns from it. Start at `steps.py`."""
