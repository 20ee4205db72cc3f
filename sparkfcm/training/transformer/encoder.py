"""A pretrained encoder as a rank has it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psutil
import torch
import transformers

from sparkfcm.errors import SparkfcmError
from sparkfcm.models.transformer.pieces import PieceTokenizer
from sparkfcm.training.transformer.pretrained import WEIGHTS, Pretrained, loading

MAX_WINDOW = 256

_BYTES_PER_PARAMETER = 16
"""At the peak, during export: torch's weights, the traced graph, and two serialised copies."""

_SMALLER = "a smaller encoder, such as sentence-transformers/all-MiniLM-L6-v2"


class LocalEncoder:
    def __init__(self, pretrained: Pretrained, weights: Path, folder: Path) -> None:
        """Lay the encoder out in the new `folder`, as transformers expects it."""
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        folder.mkdir()
        (folder / "config.json").write_text(pretrained.config, "utf-8")
        (folder / WEIGHTS).symlink_to(weights.resolve())
        self.name, self.parameters, self._folder = pretrained.name, pretrained.parameters, folder
        self.config = transformers.AutoConfig.from_pretrained(folder, trust_remote_code=False)
        # RoBERTa reserves two positions.
        window = min(MAX_WINDOW, self.config.max_position_embeddings - 2)
        self.tokenizer = PieceTokenizer(pretrained.tokenizer, window)

    def network(self, **options: Any) -> torch.nn.Module:
        """The pretrained weights, frozen, in float32."""
        with loading(self.name):
            network = transformers.AutoModel.from_pretrained(
                self._folder, trust_remote_code=False, dtype=torch.float32, **options
            )
        return network.requires_grad_(False)

    @contextmanager
    def enough_memory(self) -> Iterator[None]:
        """Refuse at once what cannot fit, and explain an allocation that fails later."""
        needed, free = self.parameters * _BYTES_PER_PARAMETER, psutil.virtual_memory().available
        advice = f"free some memory, run fewer workers on a machine, or choose {_SMALLER}"
        if needed > free:
            raise SparkfcmError(
                f"fine-tuning {self.name} takes about {needed / 1e9:.1f} GB of memory a worker, "
                f"and {free / 1e9:.1f} GB is free; {advice}"
            )
        try:
            yield
        except (MemoryError, RuntimeError) as error:
            out_of_memory = isinstance(error, MemoryError | torch.OutOfMemoryError)
            if out_of_memory or "allocate memory" in str(error):
                raise SparkfcmError(
                    f"fine-tuning {self.name} ran out of memory; {advice}"
                ) from None
            raise
