"""Word identity: one 64-bit number that knows a word both with and without its case."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkfcm.primitives.hashing import hash_strings

CASE_BITS = 2**20 - 1
LOWER_CASE = ~CASE_BITS
"""`identity & LOWER_CASE` is the identity of the word in lower case."""


def identify(words: pa.Array) -> np.ndarray:
    """The high bits hash the lower-cased word; the low ones, zero in lower case, its spelling."""
    exact, lower = hash_strings(words), hash_strings(pc.utf8_lower(words))
    return lower & LOWER_CASE | np.where(exact == lower, 0, exact >> 44 & CASE_BITS | 1)


def identify_in_any_case(words: pa.Array) -> np.ndarray:
    """`identify(words) & LOWER_CASE`, in half the time."""
    return hash_strings(pc.utf8_lower(words)) & LOWER_CASE
