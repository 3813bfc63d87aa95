"""PPO on Breakout's pixels: the recipe `ppo-pixels`, and the classic one for Atari."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from gymnasium.spaces import Box, Discrete
from stable_baselines3.common.policies import ActorCriticCnnPolicy
from stable_baselines3.common.vec_env import VecEnv
from torch import Tensor, nn

from arcade_envs.agent import Policy, Setup
from arcade_envs.baselines.breakout_practice import EndlessLives, HeldActions
from arcade_envs.baselines.networks import head
from arcade_envs.baselines.ppo import PlainPPO, PPORecipe
from arcade_envs.baselines.recipe import Tensors
from arcade_envs.breakout import constants as c
from arcade_envs.breakout import pixels
from arcade_envs.loading.frames import FrameStack
from arcade_envs.sb3.network import in_bfloat16


@dataclass
class PixelPPO(PlainPPO):
    sees = "the last two frames of pixels, cropped, pooled to 38 x 42 and raised in contrast"
    obs_type = "pixels"

    games: int = 128
    rollout: int = 32
    minibatch: int = 256
    learning_rate: float = 2e-3
    discount: float = 0.95
    gae_lambda: float = 0.85
    entropy: float = 0.005
    channels: int = 16
    ball_cost: float = 6.0
    """What a lost ball costs, in hits."""
    hold: int = 12
    """In training, the most steps for which an action lasts while the ball is away."""

    def default_steps(self, setup: Setup) -> int:
        return 12_000_000

    def network(self, setup: Setup) -> nn.Module:
        return PixelNetwork(self.channels, self.width)

    def practice(self, setup: Setup) -> VecEnv:
        return HeldActions(setup, self.games, self.ball_cost, self.hold, frame_stack=2)

    def player(self, setup: Setup, tensors: Tensors) -> Policy:
        return Stacking(super().player(setup, tensors), FrameStack(2, repeat_first=True))

    @classmethod
    def shipped(cls, setup: Setup) -> str:
        return "breakout-ppo-pixels"


class PixelNetwork(nn.Module):
    def __init__(self, channels: int, width: int) -> None:
        super().__init__()
        self.convolutions = nn.Sequential(
            nn.Conv2d(2, channels, 4, stride=2, padding=1),
            nn.ReLU(inplace=True),
            nn.Conv2d(channels, channels, 4, stride=2, padding=1),
            nn.ReLU(inplace=True),
        )
        self.dense = nn.Sequential(nn.Linear(channels * 9 * 10, width), nn.LayerNorm(width), nn.ReLU())
        self.logits, self.value = head(width, len(c.ACTION_MEANINGS)), head(width, 1)

    def forward(self, frames: Tensor) -> tuple[Tensor, Tensor]:
        # Lives never run out in training, so their bar is cut off. A maximum keeps the small ball bright.
        field = frames[:, :, pixels.CEILING_ROW + 1 :]
        field = torch.maximum(field[:, :, 0::2], field[:, :, 1::2])
        field = torch.maximum(field[..., 0::2], field[..., 1::2])
        # The cube dims the bricks, which would otherwise drown the ball and the paddle.
        field = field.to(torch.float32, memory_format=torch.channels_last).div_(128).pow_(3)
        with in_bfloat16(frames.device):
            features = self.convolutions(field)
            features = self.dense(features.permute(0, 2, 3, 1).flatten(1)).float()
        return self.logits(features), self.value(features)


@dataclass
class AtariPPO(PPORecipe):
    """Stable-Baselines3's `CnnPolicy`, which costs too much for a CPU."""

    sees = "the last four frames of pixels"
    obs_type = "pixels"

    games: int = 16
    rollout: int = 64
    minibatch: int = 256
    epochs: int = 3
    learning_rate: float = 2.5e-4
    gae_lambda: float = 0.9

    def default_steps(self, setup: Setup) -> int:
        return 16_000_000

    def practice(self, setup: Setup) -> VecEnv:
        return EndlessLives(setup, self.games, ball_cost=12, frame_stack=4)

    def policy(self, setup: Setup) -> tuple[type, dict[str, Any]]:
        return ActorCriticCnnPolicy, {}

    def player(self, setup: Setup, tensors: Tensors) -> Policy:
        spaces = Box(0, 255, (4, pixels.SIZE, pixels.SIZE), np.uint8), Discrete(len(c.ACTION_MEANINGS))
        policy = ActorCriticCnnPolicy(*spaces, lambda _: 0.0)
        policy.load_state_dict(tensors)
        stack = FrameStack(4, repeat_first=False)  # as weights of format version 1 were trained
        return Stacking(lambda stacks, _: policy.predict(stacks, deterministic=True)[0], stack)


class Stacking:
    """Hands a policy each game's last frames, as `frame_stack` would."""

    obs_type = "pixels"

    def __init__(self, policy: Callable[[np.ndarray, np.ndarray], np.ndarray], stack: FrameStack) -> None:
        self.policy, self.stack = policy, stack

    def __call__(self, observations: np.ndarray, episodes: np.ndarray) -> np.ndarray:
        return self.policy(self.stack(observations[..., 0], episodes), episodes)
