import os
import subprocess
import sys

CALLEE = """
from sparkfcm.primitives.kernel import inline

@inline
def step(number):
    return number + {}
"""
CALLER = """
from sparkfcm.callee import step
from sparkfcm.primitives.kernel import kernel

@kernel
def run(number):
    return step(number)
"""
PROGRAM = """
import sys, sparkfcm
sparkfcm.__path__.append(sys.argv[1])
from sparkfcm.caller import run
print(run(0), "cached" if run.stats.cache_hits else "compiled")
"""


def test_a_kernel_compiles_once_outside_the_package_and_again_when_its_callee_changes(tmp_path):
    (package := tmp_path / "package").mkdir()
    (package / "caller.py").write_text(CALLER)

    def run(increment):
        (package / "callee.py").write_text(CALLEE.format(increment))
        environment = os.environ | {"SPARKFCM_CACHE": str(tmp_path / "cache")}
        command = [sys.executable, "-B", "-c", PROGRAM, package]
        return subprocess.check_output(command, env=environment, text=True).strip()

    assert [run(1), run(1), run(2)] == ["1 compiled", "1 cached", "2 compiled"]
    assert sorted(file.name for file in package.iterdir()) == ["callee.py", "caller.py"]
