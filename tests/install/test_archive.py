from sparkfcm.commands.cli import main
from sparkfcm.install.archive import contents


def test_the_archive_has_every_part_and_no_way_back_to_the_checkout():
    names = contents()
    packages = {name.split("/")[1] for name in names if name.startswith("packages/")}
    assert {"sparkfcm", "horovod", "torch", "en_core_web_lg", "pyspark"} <= packages
    assert not [name for name in names if "__editable__" in name or "/pyspark/jars/" in name]


def test_a_bad_output_is_refused_and_leaves_nothing(tmp_path, capsys):
    assert main(["pack", "--output", str(tmp_path / "environment.zip")]) == 2
    assert "must end in .tar.gz" in capsys.readouterr().err
    assert main(["pack", "--output", str(tmp_path / "absent" / "environment.tar.gz")]) == 1
    assert not list(tmp_path.iterdir())
