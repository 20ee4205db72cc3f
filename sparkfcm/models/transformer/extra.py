"""Whether the libraries of the extra `accurate` are there. Checking imports none of them."""

from importlib.util import find_spec

from sparkfcm.errors import SparkfcmError

TO_SCORE = ("onnxruntime", "tokenizers")
TO_TRAIN = (*TO_SCORE, "onnx", "torch", "transformers")


def require_extra(libraries: tuple[str, ...]) -> None:
    if missing := [name for name in libraries if find_spec(name) is None]:
        then = ", and then `sparkfcm setup`" if "torch" in missing else ""
        raise SparkfcmError(
            f"a transformer needs {', '.join(missing)}, which this Python lacks; "
            f"run `pip install '/path/to/sparkfcm[accurate]'`{then}"
        )
