"""Shares the input files out among tasks, so that no shuffle has to."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, groupby
from math import ceil

from sparkfcm.formats.listing import File
from sparkfcm.formats.options import IngestOptions
from sparkfcm.formats.parts import Part, is_parquet, reads_lines, stem
from sparkfcm.formats.streams import chunks, is_compressed, with_line_feeds

TASK_BYTES = 16 * 2**20
_UNPARSED_TASK_BYTES = 128 * 2**20  # still less than a minute's work, and it fills its files

_USUAL_COMPRESSION = 4
_OPENING_COST = 256  # in bytes of text
_USUAL_ROW_GROUP = 128 * 2**20

LineCounter = Callable[[list[Part]], Iterable[int]]


def likely_size(file: File) -> int:
    """A guess at the expanded size, good for balancing tasks and never for a limit."""
    return file.size * (_USUAL_COMPRESSION if is_compressed(file.path) else 1)


def task_count(size: int, cores: int, options: IngestOptions) -> int:
    most = TASK_BYTES if options.parse else _UNPARSED_TASK_BYTES
    return cores * max(1, ceil(size / most / cores))


def count_lines(part: Part) -> int:
    with open(part.file.path, "rb") as stream:
        stream.seek(part.start)
        return sum(piece.count(b"\n") for piece in with_line_feeds(chunks(stream, part.length)))


def in_reading_order(files: Iterable[File], options: IngestOptions) -> list[list[File]]:
    """Each file alone, or with the other file of its standoff document."""
    suffixes = options.reader.suffixes
    if not suffixes:
        return [[file] for file in files]
    ordered = sorted((stem(file, suffixes), file) for file in files)
    return [[file for _, file in pair] for _, pair in groupby(ordered, lambda item: item[0])]


def share_out(
    files: Sequence[File], options: IngestOptions, cores: int, count: LineCounter
) -> list[list[Part]]:
    """Each task's parts, of about equal size. `count` applies `count_lines` to some parts."""
    groups = in_reading_order(files, options)
    sizes = [sum(map(likely_size, group)) + _OPENING_COST * len(group) for group in groups]
    total = sum(sizes)
    target, by_line = total / task_count(total, cores, options), reads_lines(options)
    units: list[tuple[float, list[Part]]] = []  # what one task must read together, and its size
    for group, size in zip(groups, sizes, strict=True):
        if by_line and size > target:
            parts = _split(group[0], round(size / target), cores, options)
            units += [(size / len(parts), [part]) for part in parts]
        else:
            units.append((size, list(map(Part, group))))

    tasks: dict[int, list[Part]] = defaultdict(list)
    for (weight, parts), end in zip(units, accumulate(unit[0] for unit in units), strict=True):
        tasks[int((end - weight / 2) / target)] += parts
    return _numbered(list(tasks.values()), count)


def _split(file: File, pieces: int, cores: int, options: IngestOptions) -> list[Part]:
    if is_parquet(file, options):
        shares = min(pieces, max(cores, file.size // _USUAL_ROW_GROUP))
    elif is_compressed(file.path):
        shares = min(pieces, cores)  # any more would only expand it again
    elif os.access(file.path, os.R_OK):
        return list(_ranges(file, ceil(file.size / pieces)))
    else:
        shares = 1
    return [Part(file, share=share, shares=shares) for share in range(shares)]


def _ranges(file: File, step: int) -> Iterator[Part]:
    """Ranges of about `step` bytes, each of whole lines."""
    start = 0
    with open(file.path, "rb") as stream:
        while (end := start + step) < file.size:
            stream.seek(end)
            for chunk in chunks(stream):
                end += chunk.find(b"\n") + 1 or len(chunk)
                if b"\n" in chunk:
                    break
            if end >= file.size:
                break
            yield Part(file, start, end - start)
            start = end
    yield Part(file, start)


def _numbered(tasks: list[list[Part]], count: LineCounter) -> list[list[Part]]:
    """Give each range the number of its first line. A file's last range needs no count."""
    counted = [part for task in tasks for part in task if part.length < part.file.size]
    first_lines: dict[tuple[bytes, int], int] = {}
    for part, lines in zip(counted, count(counted), strict=True):
        first = first_lines.get((part.file.path, part.start), 1)
        first_lines[part.file.path, part.start + part.length] = first + lines
    return [
        [p._replace(line=first_lines[p.file.path, p.start]) if p.start else p for p in task]
        for task in tasks
    ]
