from sparkfcm.commands.console.progress import Pace
from sparkfcm.progress import BYTES, Status


def test_time_left_counts_down_between_reports():
    pace, status = Pace(0), Status("Extracting", 0, 3000, "documents")
    assert pace.describe(status, 3) == "0/3,000 documents, 00:03 so far"
    status = status._replace(done=1000)
    assert pace.describe(status, 10) == "1,000/3,000 documents, 100/s, 00:20 left"
    assert pace.describe(status, 15) == "1,000/3,000 documents, 100/s, 00:15 left"


def test_work_of_unknown_size_has_only_a_rate():
    assert Pace(0).describe(Status("Ingesting", 50_000, None, BYTES), 2) == "50 kB, 25/s"


def test_a_new_phase_has_its_own_rate():
    pace = Pace(0)
    assert "at most 01:00 left" in pace.describe(Status("Training", 10, 40, "epochs", True), 20)
    assert (
        pace.describe(Status("Refitting", 1, 5, "epochs"), 24) == "1/5 epochs, 0.25/s, 00:16 left"
    )
