import pytest

from sparkfcm.errors import SparkfcmError
from sparkfcm.install.prerequisites import require_compiler, require_java


def test_missing_java_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    with pytest.raises(SparkfcmError, match=r"Java 17.*no `java` in JAVA_HOME"):
        require_java()


@pytest.mark.parametrize(("version", "named"), [("1.8.0_402", "Java 8"), ("11.0.2", "Java 11")])
def test_old_java_is_named(version, named, tmp_path, monkeypatch):
    java = tmp_path / "bin" / "java"
    java.parent.mkdir()
    java.write_text(f"#!/bin/sh\necho 'openjdk version \"{version}\"' >&2\n")
    java.chmod(0o755)
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    with pytest.raises(SparkfcmError, match=named):
        require_java()


def test_a_missing_compiler_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(SparkfcmError, match=r"C\+\+ compiler"):
        require_compiler()
