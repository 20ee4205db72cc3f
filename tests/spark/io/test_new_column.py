import runpy
from dataclasses import replace
from pathlib import Path

import pytest
from builders import batch, toy_documents
from stored import publish, rows_of

from sparkfcm.extraction import rows
from sparkfcm.extraction.extractor import Extractor, Setup
from sparkfcm.spark.io.tables.layouts import TABLES
from sparkfcm.spark.io.tables.store import Store
from sparkfcm.spark.io.tables.stream import Rows
from sparkfcm.tally import Tally


@pytest.mark.parametrize("name", ["relations", "entities"])
def test_a_new_column_is_one_line(spark, tmp_path, toy_relation_model, name):
    """A second float column, which the other table has no counterpart for."""
    source = Path(rows.__file__).read_text(encoding="utf-8")
    opening = next(line for line in source.splitlines() if line.startswith(f"_{name.upper()}: "))
    line = '("half", pa.float64(), lambda r: r.document / 2),'
    (tmp_path / "edited.py").write_text(source.replace(opening, opening + line), encoding="utf-8")
    edited = runpy.run_path(str(tmp_path / "edited.py"))

    found = Extractor(Setup(toy_relation_model, None)).predict(batch(toy_documents(2)), Tally())
    if name == "entities":
        made = edited["entity_rows"](found.docs, found.entities(), None)
    else:
        block = next(found.relations)
        made = edited["relation_rows"](found.docs, found.arguments, block, toy_relation_model)

    schema = edited[name.upper()]
    tables = (replace(t, schema=schema) if t.name == name else t for t in TABLES.tables)
    layout, output = replace(TABLES, tables=tuple(tables)), tmp_path / "tables"
    publish(spark, output, TABLES, [rows_of(TABLES, name, "old", {"doc_id": "before"})])
    publish(spark, output, layout, [Rows(name, "new", made)], pandas=True)
    folder = replace(Store.open(spark, output, TABLES).folder, layout=layout)
    stored = Store.at(spark, folder).read(name).select("doc_id", "half").collect()
    assert dict(stored) == {"before": None, "toy-0-0": 0.0, "toy-0-1": 0.5}
