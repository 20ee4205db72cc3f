"""The failures that a user can mend. Each prints as one message, with no traceback."""


class SparkfcmError(Exception):
    """A job cannot go on. The message names the bad value, the cause and the fix."""


class UsageError(SparkfcmError):
    """The call itself is wrong, whatever the data."""


class DocumentError(SparkfcmError):
    """One document is unusable; the others may be fine."""

    def __init__(self, reason: str, doc_id: str | None = None, source: str | None = None) -> None:
        super().__init__(reason, doc_id, source)
        self.doc_id, self.source = doc_id, source

    @property
    def reason(self) -> str:
        return str(self.args[0])

    def __str__(self) -> str:
        document = None if self.doc_id is None else f"document {self.doc_id!r}"
        return ": ".join(part for part in (self.source, document, self.reason) if part)
