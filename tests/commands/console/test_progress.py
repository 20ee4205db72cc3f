from sparkfcm.commands.console.progress import Pace
from sparkfcm.progress import BYTES, Status


def test_time_left_counts_down_between_reports():
    pace, status = Pace(0), Status("Extracting", 0, 3000, "documents")
    assert pace.describe(status, 3) == "0/3,000 documents, 00:03 so far"
    status = status._replace(done=1000)
    assert pace.describe(status, 10) == "1,000/3,000 documents, 100/s, 00:20 left"
    assert pace.describe(status, 15) == "1,000/3,000 documents, 100/s, 00:15 left"


def test_work_of_unknown_size_has_only_a_rate():
    assert Pace(0).describe(Status("Ingesting", 50_000, None, BYTES), 2) == "50 kB, 25 kB/s"


def test_a_known_rate_leaves_out_the_time_of_starting():
    status = Status("Training", 10, 40, "epochs", may_end_early=True, rate=0.5)
    assert Pace(0).describe(status, 90) == "10/40 epochs, 0.50/s, at most 01:00 left"
