"""One module per job: arguments in, library calls, a summary out."""
