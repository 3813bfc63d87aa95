"""The recipe `ppo` on Breakout, and the changed game on which all of Breakout's recipes train."""

from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from arcade_envs.agent import Policy, Setup
from arcade_envs.baselines.networks import dense
from arcade_envs.baselines.ppo import PlainPPO, Practice, Step, game_of
from arcade_envs.baselines.recipe import Tensors
from arcade_envs.breakout import constants as c
from arcade_envs.breakout import pixels, state
from arcade_envs.breakout.options import MAX_LIVES

CELLS = c.ROWS * c.COLS
BRICKS = slice(state.BRICKS, state.BRICKS + CELLS)
SIDE = state.LIVES
"""Lives never run out in training. Their input tells the side, since the wall is a little off centre."""


@dataclass
class StatePPO(PlainPPO):
    sees = "the state, scaled, and mirrored when the ball moves left"
    obs_type, decides, scales_rewards = "state", ("lives", "reward_*"), False

    games: int = 512
    rollout: int = 64
    minibatch: int = 2048
    learning_rate: float = 5e-3
    discount: float = 0.98
    gae_lambda: float = 0.9
    width: int = 96
    ball_cost: float = 6.0
    """What a lost ball costs, in hits."""
    hold: int = 12
    """In training, the most steps for which an action lasts while the ball is away."""

    def default_steps(self, setup: Setup) -> int:
        return 10_000_000

    def inputs(self, observations: np.ndarray) -> np.ndarray:
        """Every ball is seen as moving right, so that the network need learn each skill only once."""
        centre, scale, mirror, sign = _axes(observations.shape[1])
        inputs = observations.T.copy()  # NumPy is quickest along a long last axis
        leftwards, standing = inputs[state.BALL_VX] < 0, inputs[BRICKS] > 0
        inputs -= centre
        inputs *= scale
        # Scaled to a fixed length, so that the last few bricks stand out.
        bricks = inputs[BRICKS]
        bricks += standing
        bricks *= 2 / (np.sqrt(np.einsum("ij,ij->j", bricks, bricks)) + 0.3)
        inputs[SIDE] = -0.5
        inputs += (inputs[mirror] * sign - inputs) * leftwards.astype(np.float32)
        return inputs.T

    def network(self, setup: Setup) -> nn.Module:
        return MirroredNetwork(game_of(setup).observation.shape[0], self.width)

    def practice(self, setup: Setup, games: int) -> Practice:
        return HeldActions(setup, games, self.ball_cost, self.hold)

    def player(self, setup: Setup, tensors: Tensors) -> Policy:
        policy: Any = super().player(setup, tensors)
        policy.network.critic = nn.Identity()  # playing needs no values, which cost a third of a move
        return policy

    @classmethod
    def shipped(cls, setup: Setup) -> str:
        return "walls-ppo" if "paddle_width" in setup.env_kwargs else "breakout-ppo"

    def upgraded(self, tensors: Tensors) -> Tensors:
        return {name: value for name, value in super().upgraded(tensors).items() if name not in _Axes._fields}


class _Axes(NamedTuple):
    centre: np.ndarray
    scale: np.ndarray
    mirror: np.ndarray
    """The input that takes each one's place in the mirror, with its `sign`."""
    sign: np.ndarray


@cache
def _axes(inputs: int) -> _Axes:
    across, velocity = [state.PADDLE_X, state.BALL_X], [state.BALL_VX, state.BALL_VY]
    centre, scale, sign = (np.full((inputs, 1), value, np.float32) for value in (0, 0.3, 1))
    centre[across], scale[across] = c.WIDTH / 2 / state.POSITION_SCALE, state.POSITION_SCALE / 60
    centre[state.BALL_Y], scale[state.BALL_Y] = 450 / state.POSITION_SCALE, state.POSITION_SCALE / 100
    scale[velocity], scale[BRICKS] = state.VELOCITY_SCALE / 3, 1
    sign[[*across, state.BALL_VX, SIDE]] = -1
    mirror = np.arange(inputs)
    walls = mirror[state.BRICKS :][: inputs // CELLS * CELLS]  # the game `walls` also shows how it began
    walls[:] = walls.reshape(-1, c.COLS)[:, ::-1].flatten()
    return _Axes(centre, scale, mirror, sign)


class MirroredNetwork(nn.Module):
    """Swaps left and right where its inputs are mirrored."""

    swap: Tensor

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.actor, self.critic = dense(inputs, width, len(c.ACTION_MEANINGS)), dense(inputs, 64, 1)
        self.register_buffer("swap", torch.eye(4)[[c.NOOP, c.FIRE, c.LEFT, c.RIGHT]], persistent=False)

    def forward(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        logits = self.actor(inputs)
        return logits.lerp(logits @ self.swap, inputs[:, SIDE, None] + 0.5), self.critic(inputs)


class EndlessLives(Practice):
    """Pays for a hit whatever its points, and charges for a lost ball, which ends the return."""

    def __init__(self, setup: Setup, games: int, ball_cost: float, **changes: Any) -> None:
        super().__init__(setup, games, lives=MAX_LIVES, **changes)
        self.game, self.ball_cost = self.envs.game, ball_cost

    def reset(self, seed: int) -> np.ndarray:
        observations, slots = super().reset(seed), self.game.slots
        # Games of different lengths drift apart, so that each rollout holds every stage.
        slots["frames"] = np.linspace(0, self.game.options.max_frames or 0, len(slots), endpoint=False)
        return observations

    def step(self, actions: np.ndarray) -> Step:
        slots = self.game.slots
        before = {name: slots[name].copy() for name in ("hits_left", "level", "lives", "frames")}
        step = self.play(actions)
        hits = before["hits_left"] - slots["hits_left"] * (slots["level"] == before["level"])
        lost = slots["lives"] < before["lives"]
        # The power tames the rare flight that is trapped above the bricks for dozens of hits.
        rewards = (hits.astype(np.float32) ** 0.7 - self.ball_cost * lost) / 4
        game_steps = -((before["frames"] - slots["frames"]) // self.game.options.frameskip).sum()
        return Step(step.observations, rewards, lost, step.ended, int(game_steps))

    def play(self, actions: np.ndarray) -> Step:
        return super().step(actions)


class HeldActions(EndlessLives):
    """While the ball is away, an action lasts for up to `hold` steps.

    Little depends on those steps. Without them a flight costs half as much, and its hits follow soon after
    the bounce that earned them.
    """

    def __init__(self, setup: Setup, games: int, ball_cost: float, hold: int, **changes: Any) -> None:
        from arcade_envs.breakout.compiled.holding import hold_actions  # playing needs no Numba

        super().__init__(setup, games, ball_cost, **changes)
        self.hold, self.hold_actions, self.spare = hold, hold_actions, np.zeros(1, state.SLOT)

    def play(self, actions: np.ndarray) -> Step:
        self.hold_actions(self.game.arrays, actions, self.hold - 1, self.spare)
        if self.game.arrays.past is not None:
            pixels.remember(self.game.arrays.past, self.game.slots)
        return super().play(actions)
