"""Fine-tunes a transformer. Start at `fine_tuning.py`. Only `pretrained.py` imports no torch."""
