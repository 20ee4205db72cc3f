"""The weights that are learnt, and one step of AdamW that all ranks take together."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial

import numpy as np
import torch
from torch import nn
from torch.nn.utils.rnn import pad_sequence
from torch.utils.checkpoint import checkpoint

from sparkfcm.models.labels import NOTHING
from sparkfcm.models.transformer.heads import Heads, weight_shapes
from sparkfcm.models.transformer.model import Labels
from sparkfcm.models.transformer.pieces import Window
from sparkfcm.training.distributed.collective import Arrays, Collective
from sparkfcm.training.transformer.adapters import add_adapters, merge_adapters
from sparkfcm.training.transformer.encoder import LocalEncoder
from sparkfcm.training.transformer.examples import Example
from sparkfcm.training.transformer.losses import joint_loss

ADAPTER_RATE = 8e-4
"""For an encoder 768 wide. A narrower one has further to move, and gets a higher rate."""

HEAD_RATE = 1.5e-3
DROPOUT = 0.15
MAX_GRADIENT_NORM = 1.0
PIECES_AT_ONCE = 2_048
"""A step with more keeps no activations, and computes them again on the way back."""

_MOMENTS = ("exp_avg", "exp_avg_sq", "step")


class Learner:
    """Every rank starts from the same weights and adds the same gradients, so they stay equal."""

    def __init__(
        self, encoder: LocalEncoder, labels: Labels, collective: Collective, seed: int
    ) -> None:
        self._encoder, self._labels, self._collective = encoder, labels, collective
        self.device = _choose_device(collective.rank)
        self.bfloat16 = _has_bfloat16(self.device)
        config, self._network = encoder.config, encoder.network()
        if self.bfloat16:
            for module in self._network.modules():
                if isinstance(module, nn.Linear):
                    module.bfloat16()
        torch.manual_seed(seed)
        self._adapters = add_adapters(self._network, config.num_hidden_layers)
        self._network.to(self.device)
        self._heads = _new_heads(config.hidden_size, labels).to(self.device)
        adapters = [weight for weight in self._network.parameters() if weight.requires_grad]
        self._groups = [_flattened(adapters), _flattened(list(self._heads.parameters()))]
        self._rates = [ADAPTER_RATE * (768 / config.hidden_size) ** 1.5, HEAD_RATE]
        self._optimizer = torch.optim.AdamW(
            [{"params": [group]} for group in self._groups], betas=(0.9, 0.99), fused=True
        )

    def step(self, examples: Sequence[Example], scale: float, pace: float, seed: int) -> float:
        """Learn from this rank's `examples`, perhaps none, and from the other ranks'.

        `scale` multiplies the loss, and `pace` the rates. Returns this rank's loss.
        """
        torch.manual_seed(seed)
        self._network.train()
        self._optimizer.zero_grad(set_to_none=False)
        loss = torch.zeros(())
        if examples:
            dropout = partial(nn.functional.dropout, p=DROPOUT)
            words = self._word_vectors(examples)
            heads = Heads(dict(self._heads), self._labels.relations, words, torch, dropout)
            loss = scale * joint_loss(heads, examples, self._labels, self.device)
            with _repeatable(self.device):
                loss.backward()
        if self._collective.size > 1:
            for group in self._groups:
                assert group.grad is not None
                summed = group.grad.cpu()
                self._collective.allreduce(summed.numpy())
                group.grad.copy_(summed)
        nn.utils.clip_grad_norm_(self._groups, MAX_GRADIENT_NORM)
        for settings, rate in zip(self._optimizer.param_groups, self._rates, strict=True):
            settings["lr"] = rate * pace
        self._optimizer.step()
        return loss.item()

    @torch.no_grad()
    def encode(self, ids: np.ndarray) -> np.ndarray:
        """An `Encoder`, with the weights as they are now."""
        self._network.eval()
        return self._encode(torch.as_tensor(ids), None).cpu().numpy()

    def head_weights(self) -> dict[str, np.ndarray]:
        return {name: _copied(weight) for name, weight in self._heads.items()}

    def merged_network(self) -> nn.Module:
        """The fine-tuned encoder with no adapters, in float32 on the CPU."""
        network = self._encoder.network(attn_implementation="eager")
        merge_adapters(self._adapters, network)
        return network

    def weights(self) -> dict[str, np.ndarray]:
        return {f"weights.{n}": _copied(group) for n, group in enumerate(self._groups)}

    def set_weights(self, weights: Arrays) -> None:
        for number, group in enumerate(self._groups):
            group.data.copy_(torch.tensor(weights[f"weights.{number}"]))

    def state(self) -> dict[str, np.ndarray]:
        """The weights and the optimiser's moments."""
        moments = self._optimizer.state_dict()["state"]
        return self.weights() | {
            f"{name}.{n}": _copied(own[name]) for n, own in moments.items() for name in _MOMENTS
        }

    def restore(self, state: Arrays) -> None:
        self.set_weights(state)
        moments = {
            number: {name: torch.tensor(state[f"{name}.{number}"]) for name in _MOMENTS}
            for number in range(len(self._groups))
        }
        self._optimizer.load_state_dict(self._optimizer.state_dict() | {"state": moments})

    def _word_vectors(self, examples: Sequence[Example]) -> torch.Tensor:
        """The mean of each word's pieces."""
        windows = [window for example in examples for window in example.pieces.windows]
        at_once = PIECES_AT_ONCE // max(len(window.ids) for window in windows)
        if len(windows) <= at_once:
            pieces = self._own_pieces(windows)
        else:
            batches = [windows[at : at + at_once] for at in range(0, len(windows), at_once)]
            # The weights are passed only so that torch knows whose random state to keep.
            again = partial(checkpoint, lambda some, _: self._own_pieces(some), use_reentrant=False)
            pieces = torch.cat([again(batch, self._groups[0]) for batch in batches])
        per_word = np.concatenate([example.pieces.per_word for example in examples])
        counts = torch.as_tensor(per_word, device=self.device)
        sums = pieces.new_zeros(len(counts), pieces.shape[1])
        return sums.index_add(0, torch.repeat_interleave(counts), pieces) / counts[:, None]

    def _own_pieces(self, windows: Sequence[Window]) -> torch.Tensor:
        rows = [torch.as_tensor(window.ids) for window in windows]
        ids = pad_sequence(rows, True, self._encoder.config.pad_token_id or 0)
        mask = pad_sequence([torch.ones_like(row) for row in rows], True)
        own = torch.zeros(ids.shape, dtype=torch.bool)
        for row, window in enumerate(windows):
            own[row, window.own] = True
        return self._encode(ids, mask.to(self.device))[own]

    def _encode(self, ids: torch.Tensor, mask: torch.Tensor | None) -> torch.Tensor:
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.bfloat16):
            return self._network(input_ids=ids.to(self.device), attention_mask=mask)[0].float()


@contextmanager
def _repeatable(device: torch.device) -> Iterator[None]:
    """Threads would add the gradients of an indexed row in any order, and so round differently."""
    was = torch.are_deterministic_algorithms_enabled()
    torch.use_deterministic_algorithms(was or device.type == "cpu")
    try:
        yield
    finally:
        torch.use_deterministic_algorithms(was)


def _choose_device(rank: int) -> torch.device:
    if torch.cuda.is_available():
        return torch.device("cuda", rank % torch.cuda.device_count())
    return torch.device("cpu")


def _has_bfloat16(device: torch.device) -> bool:
    """In hardware: emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()


def _new_heads(size: int, labels: Labels) -> nn.ParameterDict:
    weights = {}
    for name, shape in weight_shapes(size, labels.types, labels.relations).items():
        added = name.endswith(("_table", "_bias"))
        weights[name] = torch.randn(shape) * (0.1 if added else (3 * shape[0]) ** -0.5)
    # Start near the base rates, or the first steps would bend the encoder only to learn those.
    weights["span_bias"][:, NOTHING] = 4 + np.log(len(labels.types))
    weights["pair_bias"][:, NOTHING] = np.log(len(labels.relations))
    weights["boundary_bias"][:] = -2
    return nn.ParameterDict(weights)


def _flattened(weights: Sequence[nn.Parameter]) -> nn.Parameter:
    """One vector that shares its values and its gradient with all the `weights`."""
    flat = nn.Parameter(nn.utils.parameters_to_vector(weights).detach())
    flat.grad = torch.zeros_like(flat)
    sizes = [weight.numel() for weight in weights]
    parts = zip(weights, flat.data.split(sizes), flat.grad.split(sizes), strict=True)
    for weight, values, gradient in parts:
        weight.data, weight.grad = values.view_as(weight), gradient.view_as(weight)
    return flat


def _copied(tensor: torch.Tensor) -> np.ndarray:
    return tensor.detach().cpu().numpy().copy()
