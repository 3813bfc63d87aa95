"""Training runs of format versions 1 to 3: their records, weights and checkpoints."""

import io
import json
import zipfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from torch import Tensor

Document = dict[str, Any]

PLAIN = "arcade_envs.baselines.ppo:PlainPPO"
FORMER_NAMES = {
    "arcade_envs.baselines.networks:NetworkPolicy": PLAIN,
    "arcade_envs.baselines:PlainPPO": PLAIN,
    PLAIN: PLAIN,
    "arcade_envs.baselines.breakout.state:StatePPO": "ppo",
    "arcade_envs.baselines.breakout.pixels:PixelPPO": "ppo-pixels",
    "arcade_envs.baselines.breakout.features:StatePolicy": "ppo-features",
    "agents.breakout_ppo:StatePolicy": "ppo-features",
    "v1-state": "ppo-features",
    "arcade_envs.baselines.breakout.pixels:AtariPPO": "v1-pixels",
    "arcade_envs.baselines.minesweeper.dense:DenseCNN": "v1-cnn",
    "arcade_envs.baselines.minesweeper.masked:MaskedPPO": "v1-masked",
}
"""The recipes that records and `model.zip` files name."""
RETIRED = ("v1-pixels", "v1-cnn", "v1-masked")
"""These have only a player, in `baselines/retired.py`."""
OLD_CHECKPOINTS = ("model.zip", "checkpoint.pt")


def upgraded_record(fields: Document) -> Document:
    """The fields of today's `run.json`. `version` stays, since the weights beside it are still as stored."""
    if (version := fields["version"]) not in (1, 2, 3):
        return fields
    if version == 1:
        fields = _of_a_script(**fields)
    if version < 3:  # the curves were of the training games
        fields = fields | {"game_steps": None, "curves": {}, "signals": fields.get("curves", {})}
    settings, recipe = fields["settings"], FORMER_NAMES.get(fields["recipe"], fields["recipe"])
    if recipe == PLAIN and fields["recipe"] != PLAIN:  # the name that the user gave still resumes the run
        recipe, fields = fields["recipe"], fields | {"plays_as": PLAIN}
    was_helped = recipe == "ppo-features" or "tries" in settings or {"hold", "ball_cost"} <= set(settings)
    return fields | {"recipe": recipe, "helped": was_helped}


def _of_a_script(version: int, settings: Document, cpu_seconds: float) -> Document:
    """Version 1 holds only the flags of the script that wrote it, and they tell the recipe and the game."""
    game = "Breakout" if "obs" in settings else "Minesweeper"
    flags = ("obs", "seed", "steps", "updates")
    return {
        "version": version,
        "env_id": f"ArcadeEnvs/{game}-v0",
        "env_kwargs": {},
        "recipe": "v1-" + settings.get("obs", "cnn" if "updates" in settings else "masked"),
        "settings": {key: value for key, value in settings.items() if key not in flags and value is not None},
        "seed": settings["seed"],
        "seconds": cpu_seconds,
        "cpu_seconds": cpu_seconds,
    }


def upgraded_weights(version: int, recipe: str, tensors: dict[str, "Tensor"]) -> dict[str, "Tensor"]:
    """Weights with which today's network of that packaged recipe plays as the stored one did."""
    from torch.nn.functional import pad

    if version < 3 and recipe not in RETIRED:
        tensors = {
            short.removeprefix("mlp_extractor.").replace("value_net", "critic.4"): tensor
            for name, tensor in tensors.items()
            if (short := name.removeprefix("network.")) not in ("centre", "scale", "mirror", "sign")
        }
    if version > 3 or recipe != "ppo" or "standardise.mean" in tensors:
        return tensors
    if "logit.bias" in tensors:  # Minesweeper's head has twice the inputs, and two more heads stand beside it
        weight = tensors["logit.weight"]
        parts = {"weight": pad(weight, (0, weight.shape[1])), "bias": tensors["logit.bias"]}
        heads = ("logit", "critic", "safety")
        return tensors | {f"{head}.{part}": parts[part] for head in heads for part in parts}
    # Breakout's has two more inputs, and its first two are halved.
    firsts = {name: pad(tensors[name], (0, 2)) for name in ("actor.0.weight", "critic.0.weight")}
    for layer in firsts.values():
        layer[:, :2] *= 2
    return tensors | firsts


def saw_enlarged_bricks(model: Document) -> bool:
    """Whether a Stable-Baselines3 model is from `agents/breakout_ppo.py` of 0.3, which changed its inputs."""
    seen, layers = model.get("_last_obs"), model["policy_kwargs"].get("net_arch")
    if layers != {"pi": [128, 128], "vf": [128, 64]} or seen is None or seen.shape[1:] not in [(58,), (108,)]:
        return False
    lengths = np.linalg.norm(seen[:, 10:58], axis=1)  # the game's own are below 0.5
    return bool(((lengths > 1.5) & (lengths < 2)).all())


def enlarge_bricks(observations: np.ndarray, episodes: np.ndarray) -> np.ndarray:
    inputs = observations.copy()
    bricks = 16 * inputs[:, 10:58] + (inputs[:, 10:58] > 0)
    inputs[:, 10:58] = bricks * (2 / (np.linalg.norm(bricks, axis=1, keepdims=True) + 0.3))
    inputs[:, 58:106] *= 8
    return inputs


def old_checkpoint(folder: Path) -> Path | None:
    """That of a run of version 1 or 2."""
    paths = [folder / name for name in OLD_CHECKPOINTS if (folder / "run.json").is_file()]
    return next(filter(Path.is_file, paths), None)


def read_old_checkpoint(path: Path) -> tuple[dict[str, "Tensor"], dict[int, Any], dict[str, int]]:
    """What `Learner.take_over` takes. Only tensors and numbers are read, so no code in it is run."""
    import torch

    def tensors(data: bytes) -> Document:
        return torch.load(io.BytesIO(data), "cpu", weights_only=True)

    try:
        if path.suffix == ".pt":
            saved = tensors(path.read_bytes())
            return saved["network"], saved["optimizer"]["state"], {"steps": saved["updates"]}
        with zipfile.ZipFile(path) as archive:
            network, optimizer = (tensors(archive.read(f"policy{part}.pth")) for part in ("", ".optimizer"))
            return network, optimizer["state"], {"steps": json.loads(archive.read("data"))["num_timesteps"]}
    except Exception as error:  # a damaged archive can raise almost anything
        raise ValueError(f"{path} is damaged or cut short, or holds more than tensors") from error
