"""Numbers the distinct values of an array, so that work on a value is done once."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from sparkfcm.primitives.hashing import hash_strings, top_bits
from sparkfcm.primitives.kernel import kernel


class Distinct(NamedTuple):
    """`values[samples[numbers]] == values`, and numbers are given in order of first sight."""

    numbers: np.ndarray
    samples: np.ndarray


def find_distinct(hashes: np.ndarray) -> Distinct:
    """The high bits of `hashes` must be well mixed."""
    room = len(hashes) + 1
    found = Distinct(np.empty(len(hashes), np.int32), np.empty(room, np.int32))
    table = np.zeros(1 << (2 * room).bit_length(), np.uint32)
    count = _number(hashes, table, np.empty(room, np.int64), found)
    return Distinct(found.numbers, found.samples[1 : count + 1])


def distinct_strings(strings: pa.Array) -> tuple[np.ndarray, pa.Array]:
    """Each string's number, and the string of each number. Null counts as the empty string.

    Arrow's `dictionary_encode` is slower.
    """
    numbers, samples = find_distinct(hash_strings(strings))
    return numbers, strings.take(samples).fill_null("")


@kernel
def _number(hashes: np.ndarray, table: np.ndarray, seen: np.ndarray, found: Distinct) -> int:
    """`table` holds numbers from 1. Only a collision branches, as in `index.find_slot`."""
    count, last = 0, len(table) - 1
    for i, key in enumerate(hashes):
        slot = top_bits(key, 32) & last
        while min(np.uint64(seen[table[slot]] ^ key), np.uint64(table[slot])):
            slot = (slot + 1) & last
        is_new = table[slot] == 0
        count += is_new
        number = table[slot] = table[slot] + count * is_new
        seen[number], found.samples[number], found.numbers[i] = key, i, number - 1
    return count
