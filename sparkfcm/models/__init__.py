"""The terms of a score, the losses, and stored models."""
