"""Listing, sharing out and reading files, with no JVM."""

import bz2
import gzip
import json
import os
import tracemalloc

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from drafts import one_by_one
from hypothesis import given
from hypothesis import strategies as st

from sparkfcm.errors import DocumentError, SparkfcmError
from sparkfcm.formats.listing import File, expand_glob, list_files
from sparkfcm.formats.options import PARQUET, IngestOptions
from sparkfcm.formats.parts import Part, read_parts
from sparkfcm.formats.records import LostFile, split_lines
from sparkfcm.formats.sharing import count_lines, share_out
from sparkfcm.formats.streams import line_blocks

TEXT, LINES = IngestOptions("text"), IngestOptions("text", per_line=True)
CODECS = {
    "": bytes,
    ".gz": gzip.compress,
    ".bz2": bz2.compress,
    ".zst": lambda data: pa.compress(data, "zstd", asbytes=True),
}


def read_by_task(folder, options, cores=1):
    files = sorted(list_files([str(folder)], named=True).files)
    tasks = share_out(files, options, cores, lambda parts: map(count_lines, parts))
    return [list(one_by_one(read_parts(task, f"{folder}/", options))) for task in tasks]


def read(folder, options):
    return [item for task in read_by_task(folder, options) for item in task]


def test_every_name_is_read(tmp_path):
    names = [b"10:30.txt", "Köln/東京.txt".encode(), b"a [1]*.txt", b"caf\xe9/\xff.txt"]
    for name in [*names, b"_SUCCESS", b".git/x"]:
        path = tmp_path / os.fsdecode(name)
        path.parent.mkdir(exist_ok=True)
        path.write_text("A text.")
    (tmp_path / "loop").symlink_to(tmp_path)
    sources = [record.source for record in read(tmp_path, TEXT)]
    assert sources == ["10:30.txt", "Köln/東京.txt", "a [1]*.txt", r"caf\xe9/\xff.txt"]
    assert list_files([str(tmp_path)], named=True).passed_over == 2


def test_globs_follow_hadoop(tmp_path):
    for name in ("a.txt", "b.txt", "c.md", "*.md"):
        (tmp_path / name).touch()

    def matches(pattern):
        return sorted(map(os.path.basename, expand_glob(f"{tmp_path}/{pattern}")))

    assert matches("{a,c}.{txt,md}") == ["a.txt", "c.md"]
    assert matches("[^a].txt") == ["b.txt"]
    assert matches(r"\*.md") == ["*.md"]


@given(st.lists(st.text("ab\r\n", min_size=1, max_size=4)), st.integers(4, 6))
def test_blocks_hold_the_lines_wherever_the_chunks_end(pieces, limit):
    blocks = line_blocks((piece.encode() for piece in pieces), limit)
    found = "".join("LONG\n" if block is None else block.decode() for block in blocks)
    expected = ["LONG" if len(line) > limit else line for line in split_lines("".join(pieces))]
    assert found.rstrip("\n") == "\n".join(expected).rstrip("\n")


@pytest.mark.parametrize("ending", CODECS)
def test_tasks_share_one_file_and_its_lines_keep_their_numbers(tmp_path, ending):
    lines = [str(n) if n % 7 else "" for n in range(1, 100_001)]
    data = "\r\n".join(lines).encode().replace(b"\n500\r", b"\ncaf\xe9\r")
    (tmp_path / f"a.txt{ending}").write_bytes(CODECS[ending](data))
    tasks = read_by_task(tmp_path, LINES, cores=3)
    assert [len(task) > 20_000 for task in tasks] == [True] * 3
    items = [item for task in tasks for item in task]
    [error] = [item for item in items if isinstance(item, DocumentError)]
    assert error.source == f"a.txt{ending}:500"
    found = sorted((item.line, item.text) for item in items if item is not error)
    assert found == [(int(line), line) for line in lines if line not in ("", "500")]


@pytest.mark.parametrize("group_rows", [100, 600, 1000])
def test_tasks_share_the_rows_of_parquet(tmp_path, group_rows):
    (tmp_path / "desk=a%3Ab").mkdir()
    rows = pa.table({"text": map(str, range(1, 1001))})
    pq.write_table(rows, tmp_path / "desk=a%3Ab/1:0.parquet", row_group_size=group_rows)
    options = IngestOptions("table", columns={"text": "desk"}, metadata=["text"]).for_table(PARQUET)
    assert [record.text for record in read(tmp_path, options)] == ["a:b"] * 1000
    tasks = read_by_task(tmp_path, options.replace(columns={}, metadata=["desk"]), cores=3)
    assert list(map(bool, tasks)) == [True] * 3
    found = sorted((record.line, record.text) for task in tasks for record in task)
    assert found == [(n, str(n)) for n in range(1, 1001)]


def test_small_files_share_tasks_and_pairs_stay_together(tmp_path):
    for number in range(99):
        (tmp_path / f"{number}.txt").write_text("A text.")
        (tmp_path / f"{number}.ann").write_text("T1\tX 0 1\tA")
    tasks = read_by_task(tmp_path, IngestOptions("brat"), cores=2)
    assert sorted(map(len, tasks)) == [49, 50]
    assert all(record.standoff for task in tasks for record in task)


@pytest.mark.parametrize("ending", list(CODECS)[1:])
@pytest.mark.parametrize("options", [TEXT, LINES, IngestOptions("conll")])
def test_a_truncated_file_is_one_rejection(tmp_path, ending, options):
    data = CODECS[ending]("".join(f"{n} O\n" for n in range(50_000)).encode())
    (tmp_path / f"a.txt{ending}").write_bytes(data[:-9])
    [error] = [item for task in read_by_task(tmp_path, options, cores=2) for item in task]
    assert (error.source, "cut short" in error.reason) == (f"a.txt{ending}", True)
    assert isinstance(error, LostFile) == (options is not TEXT)


def test_a_broken_link_is_rejected_and_a_vanished_file_stops_the_job(tmp_path):
    (tmp_path / "a.txt").symlink_to(tmp_path / "absent")
    assert "a.txt: cannot be opened" in str(read(tmp_path, LINES)[0])
    with pytest.raises(SparkfcmError, match="every executor can reach it"):
        list(read_parts([Part(File(bytes(tmp_path / "b.txt"), 5))], "", TEXT))


@pytest.mark.parametrize(
    ("options", "megabytes"), [(TEXT, 40), (LINES, 40), (IngestOptions("conllu"), 256)]
)
def test_a_small_file_that_expands_past_the_limit_is_never_held(tmp_path, options, megabytes):
    member = gzip.compress(b"word " * 2**20)
    (tmp_path / "a.gz").write_bytes(member * 63 + gzip.compress(b"\nThe end."))
    tracemalloc.start()
    error, *rest = read(tmp_path, options)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert f"more than {megabytes} MB" in error.reason
    assert peak < (megabytes + 4) * 2**20
    assert [(r.line, r.text) for r in rest] == ([(2, "The end.")] if options is LINES else [])


def test_a_large_archive_within_the_limit_is_read(tmp_path):
    item = json.dumps({"text": "a" * 2**20}).encode()
    (tmp_path / "a.json.gz").write_bytes(gzip.compress(item * 66, compresslevel=0))
    assert len(read(tmp_path, IngestOptions("doccano"))) == 66
