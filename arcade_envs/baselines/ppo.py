"""PPO (Schulman et al., 2017) in plain Torch. It learns only from what `step` returns."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import gymnasium as gym
import numpy as np
import torch
from torch import Tensor, nn

from arcade_envs.agent import Policy, Setup
from arcade_envs.baselines.learner import Learner, Tensors
from arcade_envs.baselines.muon import Muon
from arcade_envs.baselines.networks import BestAction, DenseNetwork, Standardise
from arcade_envs.baselines.recipe import Recipe
from arcade_envs.loading.conditions import Arguments
from arcade_envs.registry import make_game

CLIP, VALUE_WEIGHT, MAX_GRADIENT_NORM, MAX_SCALED_REWARD = 0.2, 0.5, 0.5, 10

Hindsight = Callable[[Tensor, Tensor, Tensor], Tensor]
"""A further loss, from a network's third output, its inputs, and the last inputs seen in the same games."""


@dataclass
class PlainPPO(Recipe):
    """For any game. A subclass may change the settings, the `inputs`, the `network` and the `prices`."""

    sees = "the observation, standardised"
    threads = 1  # more gain nothing on networks this small, and stall each other on a busy machine
    hindsight: ClassVar[Hindsight | None] = None

    games: int = 256
    rollout: int = 32
    """Steps of each game between updates."""
    minibatch: int = 1024
    epochs: int = 1
    """A fresh step costs next to nothing, so none is used twice."""
    learning_rate: float = 3e-3
    """It falls evenly to 0."""
    weight_decay: float = 0.0
    discount: float = 0.99
    gae_lambda: float = 0.95
    entropy: float = 0.01
    width: int = 128

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.minibatch < 2:
            raise ValueError("a minibatch needs at least 2 steps, since their advantages are compared")

    def default_steps(self, setup: Setup) -> int:
        return 5_000_000

    def inputs(self, observations: np.ndarray) -> np.ndarray:
        """What the network is shown of some observations, in training and in play."""
        return observations

    def network(self, setup: Setup) -> nn.Module:
        """From `inputs` to `(logits, values)`."""
        game = make_game(setup.env_id, **setup.env_kwargs)
        inputs = math.prod(game.observation.shape)
        network = DenseNetwork(inputs, game.num_actions, self.width, max(self.width // 2, 1))
        network.standardise = Standardise(inputs)
        return network

    def prices(self) -> dict[str, float]:
        """The game's reward arguments in training. Without any, rewards are scaled by the returns' spread."""
        return {}

    def learner(self, setup: Setup, device: torch.device) -> "PPO":
        return PPO(self, setup, device)

    def player(self, setup: Setup, tensors: Tensors) -> Policy:
        network = self.network(setup)
        network.load_state_dict(tensors)
        return BestAction(network.eval(), setup.env_kwargs["obs_type"], self.inputs, self.frame_stack)


class Rollout(NamedTuple):
    """What the games did between two updates. Each field but the last is (steps, games, ...)."""

    inputs: Tensor
    actions: Tensor
    logits: Tensor
    values: Tensor
    rewards: np.ndarray
    terminated: np.ndarray
    ended: np.ndarray
    """Terminated, or cut short by a time limit."""
    last_rows: Tensor
    """The row of `last_inputs` that belongs to the step's game."""
    last_inputs: Tensor
    """The last position of each game that ended, in that order, and then of each that goes on."""


class PPO(Learner):
    numbers = (*Learner.numbers, "return_sums")

    def __init__(self, recipe: PlainPPO, setup: Setup, device: torch.device) -> None:
        network = recipe.network(setup).to(device)
        super().__init__(network, Muon(network.parameters(), lr=0, decay=recipe.weight_decay, fused=True))
        self.recipe, self.env_id = recipe, setup.env_id
        self.rules: Arguments = setup.env_kwargs | recipe.prices()
        self.return_sums = [0.0, 0.0, 0.0]
        """The count, the sum and the sum of squares of the discounted returns."""

    def start(self, seed: int, games: int | None = None) -> None:
        self.seed, games = seed, games or self.recipe.games
        self.envs = gym.make_vec(self.env_id, games, autoreset_mode="SameStep", **self.rules)
        self.inputs = self._see(self.envs.reset(seed=seed)[0])
        self.returns = np.zeros(games)

    def update(self, progress: float) -> None:
        left = self.budget - self.steps
        if left < len(self.inputs):
            self.start(self.seed + 1, games=left)
        self.network.eval()
        with torch.no_grad():
            rollout = self._play(min(self.recipe.rollout, left // len(self.inputs)))
            advantages = self._advantages(rollout)
        self.network.train()
        self._learn(rollout, advantages, self.recipe.learning_rate * (1 - progress))
        self.steps = self.game_steps = self.steps + advantages.numel()

    def _play(self, steps: int) -> Rollout:
        """Every game takes so many actions, drawn from the policy."""
        chosen, results, last_inputs = [], [], []
        for _ in range(steps):
            logits, values, *_ = self.network(self.inputs)
            actions = (logits - (-torch.rand_like(logits).log()).log()).argmax(1)  # the Gumbel-max trick
            observations, rewards, terminated, truncated, info = self.envs.step(actions.cpu().numpy())
            if (ended := terminated | truncated).any():
                last_inputs.append(self._see(np.stack(info["final_obs"][ended])))
            chosen.append((self.inputs, actions, logits, values.flatten()))
            results.append((rewards, terminated, ended))
            self.inputs = self._see(observations)
        inputs, actions, logits, values = map(torch.stack, zip(*chosen, strict=True))
        rewards, terminated, ended = map(np.stack, zip(*results, strict=True))
        rows = torch.as_tensor(_last_rows(ended), device=self.device)
        last = torch.cat([*last_inputs, self.inputs])
        return Rollout(inputs, actions, logits, values, rewards, terminated, ended, rows, last)

    def _advantages(self, rollout: Rollout) -> Tensor:
        """Generalised advantage estimation (Schulman et al., 2016)."""
        recipe, values = self.recipe, rollout.values.cpu().numpy()
        next_values = np.vstack([values[1:], self._values(self.inputs)])
        next_values[rollout.terminated] = 0
        if (cut := rollout.ended & ~rollout.terminated).any():  # such a game was still worth something
            next_values[cut] = self._values(rollout.last_inputs[rollout.last_rows[cut]])
        rewards = rollout.rewards if recipe.prices() else self._scaled(rollout)
        advantages = rewards + recipe.discount * next_values - values
        decay = recipe.discount * recipe.gae_lambda * ~rollout.ended
        for step in reversed(range(len(advantages) - 1)):
            advantages[step] += decay[step] * advantages[step + 1]
        return torch.as_tensor(advantages.astype(np.float32), device=self.device)

    def _scaled(self, rollout: Rollout) -> np.ndarray:
        """The rewards, divided by the standard deviation of all the discounted returns so far."""
        returns = np.empty_like(rollout.rewards)
        for step, (rewards, ended) in enumerate(zip(rollout.rewards, rollout.ended, strict=True)):
            returns[step] = self.recipe.discount * self.returns + rewards
            self.returns = returns[step] * ~ended
        self.return_sums = [
            sum_ + float((returns**power).sum()) for power, sum_ in enumerate(self.return_sums)
        ]
        count, total, squares = self.return_sums
        spread = math.sqrt(max(squares / count - (total / count) ** 2, 0) + 1e-8)
        return (rollout.rewards / spread).clip(-MAX_SCALED_REWARD, MAX_SCALED_REWARD)

    def _learn(self, rollout: Rollout, advantages: Tensor, learning_rate: float) -> None:
        recipe = self.recipe
        inputs, actions = rollout.inputs.flatten(0, 1), rollout.actions.view(1, -1)
        before = _log_odds(rollout.logits.flatten(0, 1)).gather(0, actions)[0]
        advantages, returns = advantages.flatten(), (advantages + rollout.values).flatten()
        for _ in range(recipe.epochs):
            for rows in torch.randperm(len(inputs), device=self.device).split(recipe.minibatch):
                logits, values, *beliefs = self.network(seen := inputs.index_select(0, rows))
                log_odds, advantage = _log_odds(logits), advantages[rows]
                advantage = (advantage - advantage.mean()) / (advantage.std(correction=0) + 1e-8)
                ratio = (log_odds.gather(0, actions[:, rows])[0] - before[rows]).exp()
                gain = torch.minimum(ratio * advantage, ratio.clamp(1 - CLIP, 1 + CLIP) * advantage).mean()
                entropy = -(log_odds.exp() * log_odds).sum(0).mean()
                value_error = nn.functional.mse_loss(values.flatten(), returns[rows])
                loss = VALUE_WEIGHT * value_error - gain - recipe.entropy * entropy
                if hindsight := type(recipe).hindsight:
                    later = rollout.last_inputs[rollout.last_rows.take(rows)]
                    loss = loss + hindsight(beliefs[0], seen, later)
                self.descend(loss, learning_rate, MAX_GRADIENT_NORM)

    def _see(self, observations: np.ndarray) -> Tensor:
        return torch.as_tensor(self.recipe.inputs(observations), device=self.device)

    def _values(self, inputs: Tensor) -> np.ndarray:
        return self.network(inputs)[1].flatten().cpu().numpy()


def _last_rows(ended: np.ndarray) -> np.ndarray:
    rows = ended.cumsum().reshape(ended.shape) - 1
    later = ended.sum() + np.arange(rows.shape[1])
    for step in reversed(range(len(rows))):
        rows[step] = later = np.where(ended[step], rows[step], later)
    return rows


def _log_odds(logits: Tensor) -> Tensor:
    """As (actions, samples), since Torch is several times slower along a short last axis."""
    return logits.T.log_softmax(0)
