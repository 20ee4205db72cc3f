"""How the ranks of one training find each other and merge what they learn."""
