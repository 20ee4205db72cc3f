"""Scores with a fine-tuned transformer, through ONNX Runtime, tokenizers and NumPy alone."""
