"""What the training scripts share: a run's folder, its checkpoints, and the final weights."""

import dataclasses
import json
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import safetensors
import safetensors.torch
import torch
from stable_baselines3.common.utils import get_device

from arcade_envs._util.files import replacing
from arcade_envs.agent import Policy
from arcade_envs.bench import Agent, bench
from arcade_envs.random import derive_seed

FORMAT_VERSION = 1
CHECKPOINT_SECONDS = 30
WEIGHTS = Path(__file__).parent / "weights"
_TRAINING, _EVALUATION = 1, 2
_NOT_SETTINGS = ("folder", "device", "threads", "episodes")  # these may change when a run resumes


@dataclasses.dataclass
class RunArgs:
    seed: int = 0
    folder: Path | None = None
    """Where checkpoints, logs and weights go. By default, under runs/."""
    device: str = "auto"
    """auto takes a GPU if there is one."""
    threads: int | None = None
    """Torch's CPU threads. By default, one a core."""


class Run:
    """A folder that holds one training run. The same command again carries on from its checkpoint."""

    def __init__(self, name: str, args: RunArgs) -> None:
        self.settings = {
            key: value for key, value in dataclasses.asdict(args).items() if key not in _NOT_SETTINGS
        }
        self.name, self.device = name, get_device(args.device)
        self.folder = Path(args.folder or f"runs/{name}-seed{args.seed}")
        self.weights = self.folder / "weights.safetensors"
        self._record = self.folder / "run.json"
        self._earlier_cpu_seconds = self._read_record()
        self._cpu_start, self._last_saved = time.process_time(), time.monotonic()
        self.folder.mkdir(parents=True, exist_ok=True)
        if args.threads:
            torch.set_num_threads(args.threads)

    @property
    def cpu_seconds(self) -> float:
        return self._earlier_cpu_seconds + time.process_time() - self._cpu_start

    @property
    def checkpoint_is_due(self) -> bool:
        return time.monotonic() - self._last_saved >= CHECKPOINT_SECONDS

    def training_seed(self, steps_done: int) -> int:
        """Hashed, so that neighbouring runs, a resumed run and the evaluation share no game."""
        return derive_seed(self.settings["seed"], _TRAINING, steps_done)

    def evaluation_seed(self) -> int:
        return derive_seed(self.settings["seed"], _EVALUATION)

    def save_checkpoint(self, path: Path, write: Callable[[Path], None]) -> None:
        with replacing(self._record) as record, replacing(path) as checkpoint:
            record.write_text(self._describe())
            write(checkpoint)
        self._last_saved = time.monotonic()

    def save_weights(self, network: torch.nn.Module) -> None:
        # Copies, since safetensors refuses the layers that a policy lists under several names.
        tensors = {name: tensor.cpu().contiguous().clone() for name, tensor in network.state_dict().items()}
        with replacing(self.weights) as draft:
            safetensors.torch.save_file(tensors, draft, {"run": self._describe()})
        print(f"Trained for {self.cpu_seconds / 60:.1f} CPU minutes. The results are in {self.folder}.")

    def evaluate(self, env: str, load: Callable[..., Policy], episodes: int) -> None:
        """Print how the saved weights do on fresh games, beside random play."""
        if episodes:
            trained = Agent(partial(load, weights=self.weights), self.name)
            print(bench(env, [trained, "random"], episodes=episodes, seed=self.evaluation_seed()), end="\n\n")

    def _describe(self) -> str:
        return json.dumps(
            {"version": FORMAT_VERSION, "settings": self.settings, "cpu_seconds": self.cpu_seconds}
        )

    def _read_record(self) -> float:
        if not self._record.exists():
            return 0.0
        record = _parse(self._record.read_text(), self._record)
        if changed := [key for key, value in record["settings"].items() if self.settings.get(key) != value]:
            before = ", ".join(f"{key}={record['settings'][key]}" for key in changed)
            raise SystemExit(f"{self.folder} holds a run with {before}. Pass --folder to start another.")
        return float(record["cpu_seconds"])


def read_weights(path: Path) -> tuple[dict[str, torch.Tensor], dict[str, Any]]:
    """The tensors of a weights file, and the record of the run that made it."""
    try:
        with safetensors.safe_open(path, "pt") as file:
            record = _parse((file.metadata() or {}).get("run", ""), path)
    except safetensors.SafetensorError as error:
        raise ValueError(f"{path} is not a safetensors file: {error}") from error
    return safetensors.torch.load_file(path), record


def _parse(text: str, source: Path) -> dict[str, Any]:
    try:
        record = json.loads(text)
        version = record["version"]
    except (ValueError, KeyError, TypeError) as error:
        raise ValueError(f"{source} is damaged, or was not written by these scripts") from error
    if version != FORMAT_VERSION:
        raise ValueError(f"{source} has format version {version}, and this release reads {FORMAT_VERSION}")
    return record
