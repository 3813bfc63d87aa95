"""The stored forms of a run: `run.json`, and the weights, which carry a copy of it."""

import dataclasses
import json
from pathlib import Path
from typing import Any

import safetensors
import safetensors.torch
import torch

from arcade_envs._util.files import replacing
from arcade_envs.baselines.recipe import Tensors
from arcade_envs.registry import ENV_IDS

FORMAT_VERSION = 2


@dataclasses.dataclass
class Record:
    env_id: str
    env_kwargs: dict[str, Any]
    """Only the arguments that were given."""
    recipe: str
    settings: dict[str, Any]
    seed: int
    sees: str = ""
    steps: int = 0
    seconds: float = 0.0
    cpu_seconds: float = 0.0
    curves: dict[str, list[list[float]]] = dataclasses.field(default_factory=dict)
    """Pairs of a step and a value, under the name of each figure."""

    def dumps(self) -> str:
        fields = {"version": FORMAT_VERSION, **dataclasses.asdict(self)}
        return json.dumps(fields, default=lambda array: array.tolist())

    @classmethod
    def loads(cls, text: str | bytes, source: object) -> "Record":
        try:
            fields = json.loads(text)
            version = fields.pop("version")
            if version in (1, FORMAT_VERSION):
                return _of_version_1(**fields) if version == 1 else cls(**fields)
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise ValueError(f"{source} is damaged, or is not from a training run: {error}") from error
        raise ValueError(f"{source} has format version {version!r}; this release reads 1 to {FORMAT_VERSION}")


def _of_version_1(settings: dict[str, Any], cpu_seconds: float) -> Record:
    """It holds the flags of the script that wrote it, and they tell which script that was."""
    game, recipe = {
        "cnn": ("minesweeper", "arcade_envs.minesweeper.recipes.dense:DenseCNN"),
        "masked": ("minesweeper", "arcade_envs.minesweeper.recipes.masked:MaskedPPO"),
        "state": ("breakout", "ppo-features"),
        "pixels": ("breakout", "arcade_envs.breakout.recipes.pixels:AtariPPO"),
    }[settings.pop("obs", "cnn" if "updates" in settings else "masked")]
    seed, budgets = settings.pop("seed"), ("steps", "updates")
    settings = {key: value for key, value in settings.items() if key not in budgets and value is not None}
    return Record(ENV_IDS[game], {}, recipe, settings, seed, seconds=cpu_seconds, cpu_seconds=cpu_seconds)


def write_weights(path: Path, network: torch.nn.Module, record: Record) -> None:
    # Copies, since safetensors refuses the layers that a policy lists under several names.
    tensors = {name: tensor.cpu().contiguous().clone() for name, tensor in network.state_dict().items()}
    with replacing(path) as draft:  # its own `save_file` would leave the file readable by its owner alone
        draft.write_bytes(safetensors.torch.save(tensors, {"run": record.dumps()}))


def read_weights(path: Path) -> tuple[Tensors, Record]:
    """The tensors of a weights file, and the record of the run that made it."""
    try:
        with safetensors.safe_open(path, "pt") as file:
            record = Record.loads((file.metadata() or {}).get("run", ""), path)
    except safetensors.SafetensorError as error:
        raise ValueError(f"{path} is not a safetensors file, or is cut short: {error}") from error
    return safetensors.torch.load_file(path), record
