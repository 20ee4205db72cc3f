import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

CHECKOUT = Path(__file__).parents[2]


def test_the_wheel_has_every_file_of_the_package_and_the_command(tmp_path):
    source = tmp_path / "source"
    compiled = shutil.ignore_patterns("__pycache__")
    shutil.copytree(CHECKOUT / "sparkfcm", source / "sparkfcm", ignore=compiled)
    files = {str(file.relative_to(source)) for file in source.rglob("*") if file.is_file()}
    for file in filter(Path.is_file, CHECKOUT.iterdir()):
        shutil.copy(file, source)
    build = "from setuptools.build_meta import build_wheel; build_wheel('..')"
    subprocess.run([sys.executable, "-c", build], cwd=source, check=True, capture_output=True)

    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info/" not in name} == files
        [entry_points] = (name for name in wheel.namelist() if name.endswith("entry_points.txt"))
        assert b"sparkfcm = sparkfcm.commands.cli:main" in wheel.read(entry_points)
