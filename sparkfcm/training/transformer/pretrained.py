"""Finds a Hugging Face encoder and checks it, so that the ranks need only its files."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from sparkfcm.errors import SparkfcmError
from sparkfcm.models.transformer.extra import TO_TRAIN, require_extra

DEFAULT_ENCODER = "FacebookAI/roberta-base"
WEIGHTS = "model.safetensors"

MAX_PARAMETERS = 500_000_000
"""An ONNX file holds at most 2 GB."""


class Pretrained(NamedTuple):
    """An encoder, but for its weights, which travel as a file."""

    name: str
    config: str  # the text of a config.json
    tokenizer: str  # and of a tokenizer.json
    parameters: int


def find_pretrained(name: str) -> tuple[Pretrained, Path]:
    """From a folder or from the hub, as data alone: no code of the model's is run."""
    require_extra(TO_TRAIN)
    import torch
    import transformers
    from transformers.models.auto.modeling_auto import MODEL_FOR_MASKED_LM_MAPPING_NAMES

    transformers.logging.set_verbosity_error()
    with loading(name):
        config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
    decodes = any(getattr(config, flag, False) for flag in ("is_decoder", "is_encoder_decoder"))
    if decodes or config.model_type not in MODEL_FOR_MASKED_LM_MAPPING_NAMES:
        raise SparkfcmError(
            f"{name} is a {config.model_type} model, not a text encoder that reads a sentence in "
            f"both directions; choose one such as {DEFAULT_ENCODER}"
        )
    with torch.device("meta"):
        network = transformers.AutoModel.from_config(config, trust_remote_code=False)
    if (parameters := network.num_parameters()) > MAX_PARAMETERS:
        raise SparkfcmError(
            f"{name} has {parameters:,} parameters, and the limit is {MAX_PARAMETERS:,}; "
            "choose a smaller encoder"
        )
    with loading(name):
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        weights = Path(str(transformers.utils.cached_file(name, WEIGHTS)))
    # Given a folder with no vocabulary, transformers makes a tokenizer of special tokens alone.
    if not tokenizer.is_fast or len(tokenizer) <= len(tokenizer.all_special_ids):
        raise SparkfcmError(f"the encoder {name} has no tokenizer.json; add its own")
    # A folder's path would tell the model's readers about this machine.
    shown = Path(name).resolve().name if Path(name).is_dir() else name
    definition = tokenizer.backend_tokenizer.to_str()
    return Pretrained(shown, config.to_json_string(), definition, parameters), weights


@contextmanager
def loading(name: str) -> Iterator[None]:
    """Give one message for whatever keeps an encoder's files from being read."""
    from safetensors import SafetensorError

    try:
        yield
    except (OSError, ValueError, SafetensorError) as error:
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        raise SparkfcmError(
            f"the encoder {name} cannot be loaded ({cause}); give the name of a model on a "
            "Hugging Face hub that this machine can reach, or a folder with its config.json, "
            f"{WEIGHTS} and tokenizer.json"
        ) from None
