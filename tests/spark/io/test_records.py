from collections import Counter
from dataclasses import replace

from sparkfcm.spark.io.tables.records import BatchRecord, stored_counts
from sparkfcm.tally import Tally


def test_a_tally_is_stored_as_the_first_release_stored_its_counts():
    stored = {"documents": 3, "skipped blank lines": 2, "unseen type skipped X": 1}
    tally = Tally(Counter(documents=3), Counter({"blank lines": 2}), Counter({"skipped X": 1}))
    assert replace(BatchRecord.removal("b"), counts=stored).tally == tally
    assert stored_counts(tally) == stored
