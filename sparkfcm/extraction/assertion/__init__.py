"""Whether a text asserts a relation, negates it or hedges it, judged from its words alone."""
