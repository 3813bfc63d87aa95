"""A model saved by Stable-Baselines3, as a policy that always takes its best action."""

import zipfile
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

from arcade_envs._util.extras import needs_extra
from arcade_envs.agent import Policy, Setup
from arcade_envs.loading.imports import search_folder
from arcade_envs.registry import game_spec

with needs_extra("train", "a Stable-Baselines3 model"):
    import torch
    from stable_baselines3.common.save_util import load_from_zip_file

_CLOSE_CALL = 1e-4
"""Far more than the rounding by which a network's output depends on the size of the batch."""


def load_model(name: str, setup: Setup) -> Policy:
    path = Path(name).expanduser()
    if not path.is_file():
        raise FileNotFoundError(f"there is no file {name}")
    if not zipfile.is_zipfile(path):
        raise ValueError(f"{name} is not a zip file, or is cut short")
    search_folder(Path.cwd())  # the model may name a feature extractor of the user's
    with needs_extra("train", name):
        data, weights, _ = load_from_zip_file(path, device="cpu")
    if not data or "policy_class" not in data or "policy" not in weights:
        raise ValueError(f"{name} is not a model saved by Stable-Baselines3")
    envs = _environments_for(name, data["observation_space"], data["action_space"], setup)

    # Only the network is built: the algorithm around it would allocate its training buffers.
    torch.set_num_threads(1)
    spaces = data["observation_space"], data["action_space"]
    network = data["policy_class"](*spaces, lambda _: 0.0, **data["policy_kwargs"])
    if hasattr(network, "lstm_actor") or not any(hasattr(network, part) for part in ("q_net", "action_net")):
        raise ValueError(f"{name} is not from PPO, MaskablePPO, A2C or DQN; load it in a factory of your own")
    network.load_state_dict(weights["policy"])
    network.set_training_mode(False)
    return Model(network, envs.game)


class Model:
    def __init__(self, network: Any, game: Any) -> None:
        self.network, self.game = network, game
        self.obs_type: str = game.options.obs_type
        masked = any(parent.__name__ == "MaskableActorCriticPolicy" for parent in type(network).__mro__)
        self.masks = game.spec.masks.load() if masked and game.spec.masks else None
        if self.masks and self.obs_type == "rgb":
            raise ValueError("a MaskablePPO model must see 'planes' or 'grid', from which its masks follow")

    def __call__(self, observations: np.ndarray, episodes: np.ndarray) -> np.ndarray:
        values = self._action_values(observations)
        actions = values.argmax(axis=1)
        best = values.max(axis=1, keepdims=True)
        contenders = (values >= best - _CLOSE_CALL * (1 + np.abs(best))).sum(axis=1)
        if len(actions) > 1:
            for row in np.flatnonzero(contenders > 1):  # settled alone, so that batching cannot tip them
                actions[row] = self._action_values(observations[row : row + 1]).argmax()
        return actions

    def _action_values(self, observations: np.ndarray) -> np.ndarray:
        network = self.network
        with torch.inference_mode():
            tensor, _ = network.obs_to_tensor(observations)
            if hasattr(network, "q_net"):
                values = network.q_net(tensor).numpy()
            else:
                values = network.get_distribution(tensor).distribution.logits.numpy()
        return np.where(self.masks(self.game, observations), values, -np.inf) if self.masks else values


def _environments_for(name: str, observations: gym.Space, actions: gym.Space, setup: Setup) -> Any:
    """An environment of the setup, with the `obs_type` that the model was trained on."""
    offered = []
    for obs_type in game_spec(setup.env_id).obs_types:
        envs: Any = gym.make_vec(setup.env_id, **{**setup.env_kwargs, "obs_type": obs_type}, backend="numpy")
        shape = envs.single_observation_space.shape
        channels_first = (shape[-1], *shape[:-1]) if obs_type in ("pixels", "rgb") else shape
        if observations.shape in (shape, channels_first):
            if actions != envs.single_action_space:
                raise ValueError(f"{name} has the actions {actions}, not {envs.single_action_space}")
            return envs
        offered.append(f"{obs_type} {shape}")
    raise ValueError(
        f"{name} takes observations of shape {observations.shape}, but {setup.env_id} offers "
        f"{', '.join(offered)}. Give the arguments it was trained with; "
        "a model that needs wrappers, such as stacked frames, needs a factory of your own"
    )
