"""The recipe `ppo` on Breakout: the state as it is, and every action the network's own."""

from dataclasses import dataclass

import torch
from stable_baselines3.common.vec_env import VecEnv
from torch import Tensor, nn

from arcade_envs.agent import Setup
from arcade_envs.baselines.networks import dense
from arcade_envs.baselines.ppo import PlainPPO, game_of
from arcade_envs.breakout import constants as c
from arcade_envs.breakout import state
from arcade_envs.breakout.recipes.practice import HeldActions

CELLS = c.ROWS * c.COLS
BRICKS = slice(state.BRICKS, state.BRICKS + CELLS)


@dataclass
class StatePPO(PlainPPO):
    sees = "the state, scaled, and mirrored when the ball moves left"

    games: int = 512
    rollout: int = 64
    minibatch: int = 2048
    learning_rate: float = 5e-3
    discount: float = 0.98
    gae_lambda: float = 0.9
    entropy: float = 0.01
    width: int = 96
    ball_cost: float = 6.0
    """What a lost ball costs, in hits."""
    hold: int = 12
    """In training, the most steps for which an action lasts while the ball is away."""

    def default_steps(self, setup: Setup) -> int:
        return 16_000_000

    def network(self, setup: Setup) -> nn.Module:
        return MirroredNetwork(game_of(setup).observation.shape[0], self.width)

    def practice(self, setup: Setup) -> VecEnv:
        return HeldActions(setup, self.games, self.ball_cost, self.hold)

    @classmethod
    def shipped(cls, setup: Setup) -> str:
        return "walls-ppo" if "paddle_width" in setup.env_kwargs else "breakout-ppo"


class MirroredNetwork(nn.Module):
    """Sees every ball as moving right, so that it need learn each skill only once."""

    centre: Tensor
    scale: Tensor
    mirror: Tensor

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.actor, self.critic = dense(inputs, width, len(c.ACTION_MEANINGS)), dense(inputs, 64, 1)
        across, velocity = [state.PADDLE_X, state.BALL_X], [state.BALL_VX, state.BALL_VY]
        centre, scale = torch.zeros(inputs), torch.full([inputs], 0.3)
        centre[across], scale[across] = c.WIDTH / 2 / state.POSITION_SCALE, state.POSITION_SCALE / 60
        centre[state.BALL_Y], scale[state.BALL_Y] = 450 / state.POSITION_SCALE, state.POSITION_SCALE / 100
        scale[velocity], scale[BRICKS] = state.VELOCITY_SCALE / 3, 1
        order, sign = torch.arange(inputs), torch.ones(inputs)
        walls = order[state.BRICKS :][: inputs // CELLS * CELLS]  # the game `walls` also shows how it began
        walls[:] = walls.view(-1, c.COLS).flip(1).flatten()
        sign[[*across, state.BALL_VX]] = -1
        self.register_buffer("centre", centre)
        self.register_buffer("scale", scale)
        self.register_buffer("mirror", torch.eye(inputs)[:, order] * sign, persistent=False)

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        inputs = (observations - self.centre).mul_(self.scale)
        # Scaled to a fixed length, so that the last few bricks stand out.
        bricks = inputs[:, BRICKS].add_(observations[:, BRICKS].sign())
        bricks *= 2 / (bricks.norm(dim=1, keepdim=True) + 0.3)
        mirrored = (observations[:, state.BALL_VX, None] < 0).float()
        inputs.lerp_(inputs @ self.mirror, mirrored)
        # Lives never run out in training. Their place tells the side, since the wall is a little off centre.
        inputs[:, state.LIVES] = mirrored[:, 0] - 0.5
        logits = self.actor(inputs)
        return logits.lerp(logits[:, [c.NOOP, c.FIRE, c.LEFT, c.RIGHT]], mirrored), self.critic(inputs)
