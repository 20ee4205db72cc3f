"""Finds the cues that negate or hedge a pair of mentions, from words alone."""
