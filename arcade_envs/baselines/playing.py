"""From a recipe's name, a run's folder or a weights file to a policy."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from arcade_envs.agent import Policy, Setup
from arcade_envs.baselines.recipe import Recipe, make_recipe, recipe_class
from arcade_envs.baselines.records import read_weights
from arcade_envs.registry import game_spec

WEIGHTS = Path(__file__).parent / "weights"
WEIGHTS_FILE = "weights.safetensors"


def load(setup: Setup, source: str | os.PathLike[str] = "ppo") -> Policy:
    """The policy of a recipe's shipped weights, of a run's folder, or of a `.safetensors` file."""
    path = _weights_of(source, setup)
    tensors, record = read_weights(path)
    if game_spec(record.env_id).backends != game_spec(setup.env_id).backends:
        raise ValueError(f"{source} was trained on {record.env_id}, and cannot play {setup.env_id}")
    recipe = make_recipe(record.recipe, record.env_id, record.settings)
    rules = {key: value for key, value in setup.env_kwargs.items() if key != "obs_type"}
    try:
        policy: Any = recipe.player(setup_for(recipe, setup.env_id, rules, setup.seed), tensors)
    except RuntimeError as error:  # Torch's, for tensors of other shapes
        raise ValueError(
            f"{source} was trained on {record.env_id}, and does not fit these observations or actions"
        ) from error
    policy.description = f"{record.recipe.rpartition(':')[2]}, which sees {recipe.sees}"
    policy.files = (path,)  # so that `bench` never mixes the games of two versions
    return policy


def setup_for(recipe: Recipe, env_id: str, env_kwargs: Mapping[str, Any], seed: int = 0) -> Setup:
    """The rules, with the observation that the recipe needs."""
    obs_type = recipe.obs_type or game_spec(env_id).obs_types[0]
    if env_kwargs.get("obs_type", obs_type) != obs_type:
        raise ValueError(f"this recipe sees obs_type={obs_type!r}, not {env_kwargs['obs_type']!r}")
    if env_kwargs.get("frame_stack", 1) != 1:
        raise ValueError("a recipe stacks its own frames, so leave frame_stack at 1")
    return Setup.of(env_id, seed, **{**env_kwargs, "obs_type": obs_type})


def _weights_of(source: str | os.PathLike[str], setup: Setup) -> Path:
    if source == "ppo" or source in game_spec(setup.env_id).recipes:
        if name := recipe_class(str(source), setup.env_id).shipped(setup):
            return WEIGHTS / f"{name}.safetensors"
        raise ValueError(
            f"no weights of {source} are shipped for {setup.env_id}; `arcade-envs train` makes some"
        )
    path = Path(source).expanduser()
    if not (weights := path / WEIGHTS_FILE if path.is_dir() else path).is_file():
        raise FileNotFoundError(f"there is no {weights}. Training writes it, also when it resumes")
    return weights
