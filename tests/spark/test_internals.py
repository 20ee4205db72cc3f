import re
from pathlib import Path

import pyarrow as pa

import sparkfcm
from sparkfcm.spark import internals

PRIVATE = r"\._(j(vm|df|sc|sparkSession)|gateway|dummy)\b|pyspark\.(sql\.pandas|java_gateway)"


def test_private_pyspark_is_used_in_one_module():
    files = Path(sparkfcm.__file__).parent.rglob("*.py")
    users = [file.name for file in files if re.search(PRIVATE, file.read_text(encoding="utf-8"))]
    assert users == ["internals.py"]


def test_this_pyspark_has_the_private_parts(spark, tmp_path):
    assert internals.has_context()
    assert internals.gateway().jvm.Math.abs(-1) == internals.java(spark).Math.abs(-1) == 1
    assert internals.concurrent_tasks(spark) == spark.sparkContext.defaultParallelism
    assert internals.session_state(spark).newHadoopConf().get("fs.defaultFS")
    schema = internals.from_arrow_schema(pa.schema([("id", pa.int64())]))
    assert schema.simpleString() == "struct<id:bigint>"
    (tmp_path / "[a]").write_text("x")
    assert spark.read.options(**internals.NO_GLOBS).text(str(tmp_path / "[a]")).count() == 1
