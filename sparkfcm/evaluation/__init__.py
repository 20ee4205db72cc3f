"""Counts that add, and the scores made from them."""
