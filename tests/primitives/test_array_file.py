import numpy as np

from sparkfcm.primitives.array_file import content_name, read_arrays, write_arrays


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
