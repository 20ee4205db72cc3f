import numpy as np

from sparkfcm.primitives.array_file import content_name, copy_to_disk, read_arrays, write_arrays


def test_arrays_come_back_aligned_from_a_file_named_by_its_content(tmp_path):
    arrays = {
        "odd": np.arange(7, dtype=np.int8),
        "strided": np.arange(12, dtype=np.float32).reshape(3, 4).T,
        "without_rows": np.zeros((0, 16), np.float32),
    }
    path = write_arrays(tmp_path, arrays)
    read = read_arrays(path)
    for name, array in arrays.items():
        np.testing.assert_array_equal(read[name], array, strict=True)
    assert read["strided"].ctypes.data % 64 == 0
    read["odd"][:] = 0  # must not reach the file
    assert [file.name for file in tmp_path.iterdir()] == [content_name(path)]


def test_a_copy_on_disk_can_be_changed_and_leaves_no_file(tmp_path):
    original = np.arange(5)
    copy = copy_to_disk(tmp_path, {"numbers": original})["numbers"]
    copy += 1
    assert (original.tolist(), copy.tolist()) == ([0, 1, 2, 3, 4], [1, 2, 3, 4, 5])
    assert not list(tmp_path.iterdir())
