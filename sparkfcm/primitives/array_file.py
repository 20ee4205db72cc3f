"""Named arrays in one file that is named by its content and read by memory-mapping.

The file is a run of `.npy` records, each on a 64-byte boundary. The first lists the others' names.
"""

import hashlib
import math
import mmap
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import IO

import numpy as np
from numpy.lib import format as npy

SUFFIX = ".arrays"

_ALIGNMENT = 64


def content_name(path: Path) -> str:
    """The name that a file of this content must have."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32] + (path.suffix or SUFFIX)


def name_by_content(path: Path) -> Path:
    return path.replace(path.with_name(content_name(path)))


def text_array(text: str) -> np.ndarray:
    """Text as an array, to store or send beside others. `tobytes` gives it back."""
    return np.frombuffer(text.encode(), np.uint8)


def write_arrays(folder: Path, arrays: Mapping[str, np.ndarray]) -> Path:
    """Write a new file in `folder` and return its path."""
    with tempfile.TemporaryDirectory(dir=folder) as staging:
        draft = Path(staging, "draft")
        with draft.open("wb") as file:
            dump_arrays(file, arrays)
        return draft.replace(folder / content_name(draft))


def read_arrays(path: Path) -> dict[str, np.ndarray]:
    """Map the arrays. Processes on one host share their pages."""
    with path.open("rb") as file:
        # Copy-on-write, as numba would compile every kernel again for read-only arrays.
        return map_arrays(file, mmap.ACCESS_COPY)


def copy_to_disk(folder: Path, arrays: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Copies that the system may page out, in a nameless file that goes when they do."""
    with tempfile.TemporaryFile(dir=folder) as file:
        dump_arrays(file, arrays)
        return map_arrays(file)


def dump_arrays(file: IO[bytes], arrays: Mapping[str, np.ndarray]) -> None:
    names = sorted(arrays)
    for array in (np.array(names, np.str_), *(arrays[name] for name in names)):
        npy.write_array(file, np.asarray(array, order="C"), (1, 0), allow_pickle=False)
        file.write(bytes(-file.tell() % _ALIGNMENT))


def map_arrays(file: IO[bytes], access: int = mmap.ACCESS_WRITE) -> dict[str, np.ndarray]:
    """The arrays outlive the open file."""
    file.flush()
    file.seek(0)
    memory, records = mmap.mmap(file.fileno(), 0, access=access), []
    while file.tell() < len(memory):
        npy.read_magic(file)
        shape, _, dtype = npy.read_array_header_1_0(file)
        array = np.frombuffer(memory, dtype, math.prod(shape), file.tell()).reshape(shape)
        records.append(array)
        file.seek(array.nbytes + -array.nbytes % _ALIGNMENT, 1)
    return dict(zip(records[0].tolist(), records[1:], strict=True))
