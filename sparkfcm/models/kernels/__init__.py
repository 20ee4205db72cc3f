"""The compiled arithmetic. Each term of the score has one module, for training and scoring."""
