"""Weights and checkpoints, which are plain tensors: writing them, reading them, and playing them."""

import dataclasses
import io
import json
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import safetensors.torch
import torch

from arcade_envs._util.files import AnyPath
from arcade_envs._util.words import printable
from arcade_envs.agent import Policy, Setup
from arcade_envs.baselines.recipe import Recipe, Tensors, packaged, recipe_class
from arcade_envs.loading.conditions import StoredRun, recipes, stored_run
from arcade_envs.loading.records import FORMAT_VERSION, RECORD_FILE, WEIGHTS_FILE, Record, read_record
from arcade_envs.registry import game_spec, known_ids

WEIGHTS = Path(__file__).parent / "weights"
OLD_CHECKPOINTS = ("model.zip", "checkpoint.pt")
"""Those of format versions 1 and 2."""


def load(setup: Setup, source: AnyPath = "ppo") -> Policy:
    """The policy of a recipe's shipped weights, of a run's folder, or of a `.safetensors` file.

    Only a string can be a recipe's name. A run of a recipe with code of its own is `PATH@file.py:Class`.
    """
    run = (
        _shipped(str(source), setup) if source in recipes(setup.env_id) else stored_run(source, setup.env_id)
    )
    path, named_recipe = run or StoredRun(Path(source).expanduser())
    file, record, tensors = _read_weights(path)
    if (
        record.env_id not in known_ids()
        or game_spec(record.env_id).backends != game_spec(setup.env_id).backends
    ):
        raise ValueError(
            f"{source} was trained on {printable(record.env_id)}, and cannot play {setup.env_id}"
        )
    recipe = _recipe_of(record, named_recipe, path)
    if record.version < FORMAT_VERSION:
        tensors = recipe.upgraded(tensors)
    obs_type = recipe.obs_type or Setup.of(record.env_id, **record.env_kwargs).env_kwargs["obs_type"]
    rules = setup.env_kwargs | {"obs_type": obs_type}
    try:
        policy: Any = recipe.player(Setup.of(setup.env_id, setup.seed, **rules), tensors)
    except RuntimeError as error:  # Torch's, for tensors of other shapes
        raise ValueError(
            f"{source} was trained on {record.env_id}, and does not fit these observations or actions"
        ) from error
    weights = f"the shipped {file.name}" if file.parent == WEIGHTS else str(file)
    policy.description = printable(
        f"{record.recipe.rpartition(':')[2]}, which sees {recipe.sees}; {weights}, trained on {record.env_id}"
    )
    policy.files = [file, *path.glob(RECORD_FILE)]  # so that `bench` knows its inputs
    return policy


def _shipped(recipe: str, setup: Setup) -> StoredRun:
    if name := recipe_class(recipe, setup.env_id).shipped(setup):
        return StoredRun(WEIGHTS / f"{name}.safetensors")
    raise ValueError(f"no weights of {recipe} are shipped for {setup.env_id}; `arcade-envs train` makes some")


def _recipe_of(record: Record, named: str | None, path: Path) -> Recipe:
    """A stored name is only ever looked up. Nothing is imported but what the user has named."""
    if named:
        kind = recipe_class(named, record.env_id)
    elif known := packaged(record.env_id).get(record.plays_as or record.recipe):
        kind = known.load()
    else:
        raise ValueError(
            f"{path} was trained by {record.recipe!r}, and weights may run no code by themselves. "
            f"If you trust that recipe, name it: {f'{path}@{record.recipe}'!r}"
        )
    fields = {field.name for field in dataclasses.fields(kind)}
    return kind(**{name: value for name, value in record.settings.items() if name in fields})


def _read_weights(path: Path) -> tuple[Path, Record, Tensors]:
    if (file := path / WEIGHTS_FILE if path.is_dir() else path).is_file():
        return file, read_record(file), safetensors.torch.load_file(file)
    # Format version 1 wrote the weights only at the end of a run.
    if (path / RECORD_FILE).is_file() and (checkpoint := old_checkpoint_in(path)):
        return checkpoint, read_record(path), read_old_checkpoint(checkpoint).network
    hint = f". For a Stable-Baselines3 model, give {path / 'model.zip'}" * (path / "model.zip").is_file()
    raise FileNotFoundError(f"there is no {file}, which `arcade-envs train` writes{hint}")


def serialised(tensors: Mapping[str, torch.Tensor], **metadata: str) -> bytes:
    # Copies, since safetensors refuses a layer that a network lists under several names.
    copies = {name: tensor.cpu().contiguous().clone() for name, tensor in tensors.items()}
    return safetensors.torch.save(copies, metadata)


class Checkpoint(NamedTuple):
    network: Tensors
    optimizer: dict[int, Tensors]
    """The state of each parameter, by its number."""
    numbers: dict[str, Any]
    """The learner's attributes, such as its `steps`."""


def write_checkpoint(path: Path, saved: Checkpoint) -> None:
    parts = {"network": saved.network} | {str(number): state for number, state in saved.optimizer.items()}
    tensors = {f"{part}/{name}": tensor for part in parts for name, tensor in parts[part].items()}
    path.write_bytes(serialised(tensors, numbers=json.dumps(saved.numbers)))


def read_checkpoint(path: Path) -> Checkpoint:
    parts: dict[str, Tensors] = {}
    with safetensors.safe_open(path, "pt") as file:
        for key in file.keys():  # noqa: SIM118 (it is no dict)
            part, _, name = key.partition("/")
            parts.setdefault(part, {})[name] = file.get_tensor(key)
        numbers = json.loads(file.metadata()["numbers"])
    return Checkpoint(parts.pop("network"), {int(part): parts[part] for part in parts}, numbers)


def old_checkpoint_in(folder: Path) -> Path | None:
    return next((folder / name for name in OLD_CHECKPOINTS if (folder / name).is_file()), None)


def read_old_checkpoint(path: Path) -> Checkpoint:
    """Only its tensors and plain numbers are read, so none of the code that it may hold is run."""

    def tensors(data: bytes) -> Any:
        return torch.load(io.BytesIO(data), "cpu", weights_only=True)

    try:
        if path.suffix == ".pt":
            saved = tensors(path.read_bytes())
            return Checkpoint(saved["network"], saved["optimizer"]["state"], {"steps": saved["updates"]})
        with zipfile.ZipFile(path) as archive:
            network, optimizer = (tensors(archive.read(f"policy{part}.pth")) for part in ("", ".optimizer"))
            steps = json.loads(archive.read("data"))["num_timesteps"]
        return Checkpoint(network, optimizer["state"], {"steps": steps})
    except Exception as error:  # a damaged archive can raise almost anything
        raise ValueError(f"{path} is damaged or cut short, or holds more than tensors") from error
