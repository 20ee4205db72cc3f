"""How long to train, on which sentences at each step, and which weights to keep."""

import json
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from itertools import pairwise

import numpy as np

from sparkfcm.errors import SparkfcmError
from sparkfcm.primitives.array_file import text_array
from sparkfcm.training.distributed.collective import Arrays, Rank
from sparkfcm.training.transformer.assessment import Assessment
from sparkfcm.training.transformer.examples import Example
from sparkfcm.training.transformer.learner import Learner

ROUNDS = 16
"""A run has this many equal parts, each of which ends with a checkpoint and a report."""

ASSESSED_ROUNDS = (10, 12, 14, 16)
"""The weights of the best of these are kept. Earlier, the rate is too high for one to be best."""

WARM_UP = 0.1
_PIECES, _EPOCHS, _STEP_PIECES = 12_000, 14, 256
"""Some 400 sentences, and what suits them. More data gets fewer epochs of larger steps."""

_MIN_RANK_PIECES = 64
_LENGTH_NOISE = 0.06
_BEST = "best."


@dataclass
class Progress:
    rounds: int = 0
    best_round: int = 0
    merit: float = -math.inf


class Schedule:
    """Runs the same on every rank. A step takes an equal share of each rank's own pieces."""

    def __init__(
        self, examples: Sequence[Example], rank: Rank, seed: int, epochs: int | None
    ) -> None:
        self._examples, self._seed = examples, seed
        self._collective, self._supervisor = rank.collective, rank.supervisor
        self._sizes = np.array([example.size for example in examples], np.int64)
        totals = np.array([len(examples), self._sizes.sum()])
        self._collective.allreduce(totals)
        self.sentences, pieces = totals.tolist()
        growth = (pieces / _PIECES) ** 0.3
        self.epochs = epochs or min(max(round(_EPOCHS / growth), 3), 40)
        step_pieces = max(_STEP_PIECES * growth, _MIN_RANK_PIECES * self._collective.size)
        self._epoch_steps = min(math.ceil(pieces / step_pieces), self.sentences)
        self.steps = self.epochs * self._epoch_steps
        self.progress = Progress()

    def run(self, learner: Learner, assess: Callable[[], Assessment]) -> None:
        """Train, from the last checkpoint if there is one, and leave the best weights in place."""
        best: Arrays = {}
        if saved := self._supervisor.load_checkpoint():
            self.progress = Progress(**json.loads(saved["progress"].tobytes()))
            learner.restore(saved)
            best = {n.removeprefix(_BEST): a for n, a in saved.items() if n.startswith(_BEST)}
        progress, began, resumed = self.progress, time.perf_counter(), self.progress.rounds
        while progress.rounds < ROUNDS:
            started = time.perf_counter()
            steps = range(*(-(-self.steps * (progress.rounds + n) // ROUNDS) for n in (0, 1)))
            loss = self._train(learner, steps)
            progress.rounds += 1
            assessment = assess() if progress.rounds in ASSESSED_ROUNDS else None
            if assessment and assessment.merit >= progress.merit:
                progress.best_round, progress.merit = progress.rounds, assessment.merit
                best = learner.weights()
            if self._collective.rank == 0:
                state = learner.state() | {_BEST + name: array for name, array in best.items()}
                self._supervisor.save_checkpoint(
                    {"progress": text_array(json.dumps(asdict(progress))), **state}
                )
                now, left = time.perf_counter(), ROUNDS - progress.rounds
                report = {
                    "round": progress.rounds,
                    "rounds": ROUNDS,
                    "epoch": round(steps.stop / self._epoch_steps, 1),
                    "epochs": self.epochs,
                    "loss": loss,
                    "dev_f1": assessment and assessment.pairs.f1,
                    "seconds": now - started,
                    "seconds_left": (now - began) / (progress.rounds - resumed) * left,
                }
                self._supervisor.report(report)
        learner.set_weights(best)

    def _train(self, learner: Learner, steps: range) -> float:
        """Returns the mean loss of a sentence."""
        loss = np.zeros(1)
        batches: list[np.ndarray] = []
        for step in steps:
            epoch, place = divmod(step, self._epoch_steps)
            if place == 0 or not batches:
                batches = self._batches(epoch)
            done = (step + 0.5) / self.steps
            pace = min(done / WARM_UP, (1 - done) / (1 - WARM_UP))
            seed = np.random.default_rng([self._seed, step, self._collective.rank]).integers(2**62)
            examples = [self._examples[number] for number in batches[place]]
            loss += learner.step(examples, self._epoch_steps / self.sentences, pace, int(seed))
        self._collective.allreduce(loss)
        if not np.isfinite(loss[0]):
            raise SparkfcmError(
                "the transformer's weights diverged, so no model was written; check the "
                "relations' weights, or choose another --encoder or --seed"
            )
        return float(loss[0]) / max(len(steps), 1)

    def _batches(self, epoch: int) -> list[np.ndarray]:
        """Sentences of about one length, so that little is padded. A small shard leaves gaps."""
        random = np.random.default_rng([self._seed, epoch, self._collective.rank, 1])
        order = np.argsort(self._sizes * random.lognormal(0, _LENGTH_NOISE, len(self._sizes)))
        middles = np.cumsum(self._sizes[order]) - self._sizes[order] / 2
        cuts = np.searchsorted(middles, np.linspace(0, self._sizes.sum(), self._epoch_steps + 1))
        batches = [order[start:end] for start, end in pairwise(cuts)]
        return [batches[number] for number in random.permutation(len(batches))]
