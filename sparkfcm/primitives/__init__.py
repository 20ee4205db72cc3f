"""What every kernel is built from: compilation, SIMD, hashes, strings and array files."""
