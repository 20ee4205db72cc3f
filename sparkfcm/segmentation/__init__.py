"""Tokens and sentences from raw text, with no Python object per token. Start at `segmenter.py`."""
