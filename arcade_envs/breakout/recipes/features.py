"""The recipe `ppo-features`: PPO on hand-made features, among them the predicted landing place.

A flight lasts some fifty steps, and only the last few decide anything. So the network steers only while the
ball comes down, and training skips the rest, which puts a flight's whole reward on the step of its bounce.
"""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.type_aliases import Schedule
from stable_baselines3.common.vec_env import VecEnv
from torch import Tensor, nn

from arcade_envs.agent import Policy, Setup
from arcade_envs.baselines.networks import BestAction
from arcade_envs.baselines.ppo import PPORecipe
from arcade_envs.baselines.recipe import Tensors
from arcade_envs.breakout import constants as c
from arcade_envs.breakout import state
from arcade_envs.breakout.recipes.practice import SkippedFlights
from arcade_envs.breakout.sight import Sight, is_coming, while_away

__all__ = ["FeaturePPO", "StatePolicy"]

FRAMESKIP = 4
GAPS = np.arange(-63, 64, 14, dtype=np.float32)
PLACES = np.arange(240, 481, 40, dtype=np.float32)
FEATURES = 8 + len(GAPS) + len(PLACES) + c.ROWS * c.COLS


@dataclass
class FeaturePPO(PPORecipe):
    sees = "hand-made features with the predicted landing place; a script plays while the ball is away"

    games: int = 1024
    rollout: int = 64
    minibatch: int = 2048
    discount: float = 0.97
    gae_lambda: float = 0.9

    def default_steps(self, setup: Setup) -> int:
        return 16_000_000

    def practice(self, setup: Setup) -> VecEnv:
        return SkippedFlights(setup, self.games, ball_cost=12)

    def policy(self, setup: Setup) -> tuple[type, dict[str, Any]]:
        return StatePolicy, {}

    def player(self, setup: Setup, tensors: Tensors) -> Policy:
        network = Network()
        network.load_state_dict({name: tensors[f"mlp_extractor.{name}"] for name in network.state_dict()})
        return BestAction(network, "state")

    @classmethod
    def shipped(cls, setup: Setup) -> str:
        return "breakout-ppo-features-seed2"


def features(observations: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The network's inputs, mirrored so that the ball lands on the right, and which rows were mirrored."""
    seen = Sight.of(observations)
    landing, frames = seen.landing_x(), seen.frames_to_landing().clip(0, 100)
    mirrored = landing < c.PADDLE_START
    side = np.where(mirrored, np.float32(-1), np.float32(1))
    gap, place = (landing - seen.paddle_x) * side, c.PADDLE_START + abs(landing - c.PADDLE_START)

    shares = observations[:, state.BRICKS : state.OBSERVATION_SIZE].reshape(-1, c.ROWS, c.COLS)
    bricks = np.where(mirrored[:, None, None], shares[:, :, ::-1], shares).reshape(len(shares), -1)
    bricks = bricks + (bricks > 0)
    # Scaled to a fixed length, so that the last few stand out.
    bricks *= 2 / np.sqrt((bricks * bricks).sum(axis=1, keepdims=True) + 0.4)

    timing = [frames / 40, np.exp(-frames / 8), seen.ball_vy / 6, seen.ball_vx * side / 6]
    aiming = [(gap / 50).clip(-3, 3), (place - 360) / 70, _bumps(gap, GAPS), _bumps(place, PLACES)]
    return np.column_stack([*timing, *aiming, 0.3 * side, 2 * shares.mean(axis=(1, 2)) - 1, bricks]), mirrored


def _bumps(values: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """A soft one-hot code, from which sharp rules are easier to learn than from the bare number."""
    return 2 * np.maximum(1 - abs(values[:, None] - centres) / (centres[1] - centres[0]), 0)


class Network(nn.Module):
    """From the state observation to the logits of the four actions, and to the value's features."""

    latent_dim_pi, latent_dim_vf = len(c.ACTION_MEANINGS), 64

    def __init__(self) -> None:
        super().__init__()
        self.actor = nn.Sequential(
            nn.Linear(FEATURES, 128), nn.ReLU(), nn.Linear(128, 64), nn.ReLU(), nn.Linear(64, 3)
        )
        self.critic = nn.Sequential(nn.Linear(FEATURES, 64), nn.ReLU(), nn.Linear(64, 64), nn.ReLU())

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        on_device = partial(torch.as_tensor, device=observations.device)
        seen = Sight.of(array := observations.cpu().numpy())
        inputs, mirrored = map(on_device, features(array))
        stay, right, left = self.actor(inputs).unbind(1)
        never = torch.full_like(stay, -1e4)
        steering = torch.stack([stay, never, left.where(mirrored, right), right.where(mirrored, left)], 1)
        waiting = on_device(while_away(seen.paddle_x, array[:, state.SERVED], FRAMESKIP))
        coming = on_device(is_coming(seen.ball_y, seen.ball_vy))[:, None]
        return steering.where(coming, 1e4 * nn.functional.one_hot(waiting, 4)), self.critic(inputs)

    def forward_actor(self, observations: Tensor) -> Tensor:
        return self(observations)[0]

    def forward_critic(self, observations: Tensor) -> Tensor:
        return self(observations)[1]


class StatePolicy(ActorCriticPolicy):
    def _build_mlp_extractor(self) -> None:
        self.mlp_extractor = Network()  # type: ignore[assignment]

    def _build(self, lr_schedule: Schedule) -> None:
        super()._build(lr_schedule)
        self.init_weights(self.get_submodule("mlp_extractor.actor.4"), gain=0.01)
        self.action_net = nn.Identity()
