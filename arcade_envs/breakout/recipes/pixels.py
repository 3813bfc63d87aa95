"""The recipe `ppo-pixels`, and the player of the retired recipe with Atari's settings."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from gymnasium.spaces import Box, Discrete
from torch import Tensor, nn

from arcade_envs.agent import Policy, Setup
from arcade_envs.baselines.networks import dense
from arcade_envs.baselines.ppo import Practice
from arcade_envs.baselines.recipe import Retired, Tensors
from arcade_envs.breakout import constants as c
from arcade_envs.breakout import pixels
from arcade_envs.breakout.recipes.state import HeldActions, StatePPO
from arcade_envs.loading.inputs import FrameStack

ROWS, COLS = 12, 16
TOP = pixels.CEILING_ROW + 1  # lives never run out in training, so their bar is cut off
INPUTS = 2 * ROWS * COLS


@dataclass
class PixelPPO(StatePPO):
    sees = f"the last two frames of pixels, raised in contrast and shrunk to {ROWS} x {COLS}"
    obs_type = "pixels"

    games: int = 256
    minibatch: int = 1024
    learning_rate: float = 6e-3
    discount: float = 0.97
    width: int = 128
    ball_cost: float = 10.0

    def default_steps(self, setup: Setup) -> int:
        return 5_000_000

    def inputs(self, observations: np.ndarray) -> np.ndarray:
        """From (games, 2, 84, 84) to the present frame and its change, as (games, `INPUTS`).

        The ball's exact place survives in the shares of the four pixels around it. So a dense network does
        here, at a fraction of the cost of convolutions.
        """
        small = np.empty((len(observations), 2, ROWS, COLS), np.float32)
        for start in range(0, len(small), 8):  # few enough for the processor's cache
            frames = observations[start : start + 8, :, TOP:].astype(np.float32)
            frames *= frames * frames  # this dims the bricks, which would drown the ball and the paddle
            small[start : start + 8] = _DOWN @ frames @ _ACROSS
        small[:, 0] = small[:, 1] - small[:, 0]
        return small.reshape(len(small), INPUTS)

    def network(self, setup: Setup) -> nn.Module:
        return PixelNetwork(self.width)

    def practice(self, setup: Setup, games: int) -> Practice:
        return HeldActions(setup, games, self.ball_cost, self.hold, frame_stack=2)

    def player(self, setup: Setup, tensors: Tensors) -> Policy:
        return Stacking(super().player(setup, tensors), FrameStack(2, repeat_first=True))

    @classmethod
    def shipped(cls, setup: Setup) -> str:
        return "breakout-ppo-pixels"


def _bilinear(before: int, after: int) -> np.ndarray:
    """The matrix that shares each of `before` pixels between the nearest two of `after`."""
    distances = np.linspace(0, after - 1, before)[:, None] - np.arange(after)
    return np.maximum(1 - abs(distances), 0).astype(np.float32)


_DOWN, _ACROSS = _bilinear(pixels.SIZE - TOP, ROWS).T / (3 * 255**3), _bilinear(pixels.SIZE, COLS)


class PixelNetwork(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.actor, self.critic = dense(INPUTS, width, len(c.ACTION_MEANINGS)), dense(INPUTS, 64, 1)

    def forward(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        return self.actor(inputs), self.critic(inputs)


class AtariPPO(Retired):
    sees = "the last four frames of pixels"
    obs_type = "pixels"

    def player(self, setup: Setup, tensors: Tensors) -> Policy:
        from stable_baselines3.common.policies import ActorCriticCnnPolicy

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
