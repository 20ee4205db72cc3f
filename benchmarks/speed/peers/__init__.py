"""How each peer is given its input, run and timed."""
