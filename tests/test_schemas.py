import runpy
from pathlib import Path

ROOT = Path(__file__).parent.parent


def test_schema_files_equal_the_definitions_in_code():
    definitions = runpy.run_path(ROOT / "scripts" / "write_schemas.py")["definitions"]()
    stored = {file.name: file.read_text() for file in (ROOT / "schemas").glob("*.sql")}
    assert stored == definitions, "run scripts/write_schemas.py"
