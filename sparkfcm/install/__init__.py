"""`sparkfcm setup`: the parts that pip alone cannot install. Standard library only."""
