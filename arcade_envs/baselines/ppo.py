"""PPO (Schulman et al., 2017) in plain Torch, on a batch of games. Every recipe with a critic uses it."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import gymnasium as gym
import numpy as np
import torch
from torch import Tensor, nn

from arcade_envs.agent import Policy, Setup
from arcade_envs.baselines.learner import TorchLearner
from arcade_envs.baselines.muon import Muon
from arcade_envs.baselines.networks import BestAction, DenseNetwork
from arcade_envs.baselines.recipe import Recipe, Tensors

CLIP, VALUE_WEIGHT, MAX_GRADIENT_NORM, MAX_SCALED_REWARD = 0.2, 0.5, 0.5, 10


@dataclass
class PlainPPO(Recipe):
    """For any game. A subclass may change the `network`, its `inputs`, or the games of `practice`."""

    sees = "the observation, standardised"
    threads = 1  # more gain nothing on networks this small, and stall each other on a busy machine
    scales_rewards: ClassVar[bool] = True
    """Whether rewards are divided by the spread of the returns so far."""

    games: int = 256
    rollout: int = 32
    """Steps of each game between updates."""
    minibatch: int = 1024
    epochs: int = 1
    """A fresh step costs next to nothing, so none is used twice."""
    learning_rate: float = 3e-3
    """It falls evenly to 0."""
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
        game = game_of(setup)
        return DenseNetwork(math.prod(game.observation.shape), game.num_actions, self.width)

    def optimizer(self, network: nn.Module) -> torch.optim.Optimizer:
        return Muon(network.parameters(), lr=0, fused=True)

    def practice(self, setup: Setup, games: int) -> "Practice":
        return Practice(setup, games)

    def learner(self, setup: Setup, device: torch.device) -> "PPO":
        return PPO(self, setup, device)

    def player(self, setup: Setup, tensors: Tensors) -> Policy:
        network = self.network(setup)
        network.load_state_dict(tensors)
        return BestAction(network, setup.env_kwargs["obs_type"], self.inputs)

    def upgraded(self, tensors: Tensors) -> Tensors:
        return {name.removeprefix("network."): tensor for name, tensor in tensors.items()}

    @classmethod
    def player_of_model(cls, setup: Setup, policy_kwargs: dict[str, Any], tensors: Tensors) -> Policy:
        """That of a `model.zip` of format versions 1 and 2, which may hold its recipe and its setup."""
        make = policy_kwargs.get("make_network")
        recipe, obs_type = (
            (make.func.__self__, make.args[0].env_kwargs["obs_type"]) if make else (cls(), None)
        )
        rules = setup.env_kwargs | {"obs_type": obs_type or cls.obs_type}
        return recipe.player(Setup.of(setup.env_id, setup.seed, **rules), recipe.upgraded(tensors))


def game_of(setup: Setup) -> Any:
    envs: Any = gym.make_vec(setup.env_id, **setup.env_kwargs, backend="numpy")
    return envs.game


class Step(NamedTuple):
    """One value per game in each field but the last."""

    observations: np.ndarray
    rewards: np.ndarray
    stopped: np.ndarray
    """The return ends here, whether or not the game does."""
    ended: np.ndarray
    game_steps: int


class Practice:
    """The games on which PPO trains. A subclass may change their rules and rewards."""

    def __init__(self, setup: Setup, games: int, **changes: Any) -> None:
        rules = setup.env_kwargs | changes
        self.envs: Any = gym.make_vec(setup.env_id, games, autoreset_mode="Disabled", **rules)

    def reset(self, seed: int) -> np.ndarray:
        return self.envs.reset(seed=seed)[0]

    def step(self, actions: np.ndarray) -> Step:
        observations, rewards, terminated, truncated, _ = self.envs.step(actions)
        return Step(observations, rewards, terminated, terminated | truncated, len(actions))

    def restart(self, ended: np.ndarray) -> np.ndarray:
        """The first observations of the new games in those slots."""
        return self.envs.restart(ended)[0]


class Rollout(NamedTuple):
    """Each field is (steps, games, ...)."""

    inputs: Tensor
    actions: Tensor
    logits: Tensor
    values: Tensor
    rewards: Tensor
    goes_on: Tensor
    """Whether the next step belongs to the same return."""
    value_beyond: Tensor
    """What a game was still worth when a time limit cut it short, and else 0."""


class PPO(TorchLearner):
    numbers = (*TorchLearner.numbers, "return_sums")

    def __init__(self, recipe: PlainPPO, setup: Setup, device: torch.device) -> None:
        network = recipe.network(setup).to(device)
        super().__init__(network, recipe.optimizer(network))
        self.recipe, self.setup = recipe, setup
        self.return_sums = [0.0, 0.0, 0.0]
        """The count, the sum and the sum of squares of the discounted returns."""

    def start(self, seed: int, games: int | None = None) -> None:
        self.seed, games = seed, games or self.recipe.games
        self.practice = self.recipe.practice(self.setup, games)
        self.inputs = self._see(self.practice.reset(seed))
        self.returns = torch.zeros(games, device=self.device)

    def update(self, progress: float) -> None:
        recipe, left = self.recipe, self.budget - self.steps
        if left < len(self.inputs):
            self.start(self.seed + 1, games=left)
        self.network.eval()
        with torch.no_grad():
            steps = [self._step() for _ in range(min(recipe.rollout, left // len(self.inputs)))]
            rollout = Rollout(*map(torch.stack, zip(*steps, strict=True)))
            advantages = self._advantages(rollout)
        self.network.train()
        self._learn(rollout, advantages, recipe.learning_rate * (1 - progress))
        self.steps += advantages.numel()

    def _step(self) -> Rollout:
        """Every game takes an action that is drawn from the policy."""
        inputs = self.inputs
        logits, values = self.network(inputs)
        actions = (logits - (-torch.rand_like(logits).log()).log()).argmax(1)  # the Gumbel-max trick
        step = self.practice.step(actions.cpu().numpy())
        self.game_steps += step.game_steps
        self.inputs, value_beyond = self._see(step.observations), values.new_zeros(len(values))
        if step.ended.any():
            if (cut := self._tensor(step.ended & ~step.stopped)).any():
                value_beyond[cut] = self.network(self.inputs[cut])[1].flatten()
            self.inputs[self._tensor(step.ended)] = self._see(self.practice.restart(step.ended))
        rewards, goes_on = step.rewards.astype(np.float32), ~(step.ended | step.stopped)
        return Rollout(
            inputs,
            actions,
            logits,
            values.flatten(),
            self._tensor(rewards),
            self._tensor(goes_on),
            value_beyond,
        )

    def _advantages(self, rollout: Rollout) -> Tensor:
        """Generalised advantage estimation (Schulman et al., 2016)."""
        recipe = self.recipe
        rewards = self._scaled(rollout) if recipe.scales_rewards else rollout.rewards
        next_values = torch.cat([rollout.values[1:], self.network(self.inputs)[1].view(1, -1)])
        next_values = next_values.where(rollout.goes_on, rollout.value_beyond)
        advantages = rewards + recipe.discount * next_values - rollout.values
        decay = recipe.discount * recipe.gae_lambda * rollout.goes_on
        for step in reversed(range(len(advantages) - 1)):
            advantages[step].addcmul_(decay[step], advantages[step + 1])
        return advantages

    def _scaled(self, rollout: Rollout) -> Tensor:
        """The rewards, divided by the standard deviation of all the discounted returns so far."""
        history = []
        for rewards, goes_on in zip(rollout.rewards, rollout.goes_on, strict=True):
            history.append(self.recipe.discount * self.returns + rewards)
            self.returns = history[-1] * goes_on
        returns = torch.cat(history).cpu().numpy().astype(float)
        self.return_sums = [
            sum_ + float((returns**power).sum()) for power, sum_ in enumerate(self.return_sums)
        ]
        count, total, squares = self.return_sums
        spread = math.sqrt(max(squares / count - (total / count) ** 2, 0) + 1e-8)
        return (rollout.rewards / spread).clamp(-MAX_SCALED_REWARD, MAX_SCALED_REWARD)

    def _learn(self, rollout: Rollout, advantages: Tensor, learning_rate: float) -> None:
        recipe = self.recipe
        inputs, actions = rollout.inputs.flatten(0, 1), rollout.actions.view(1, -1)
        before = _log_odds(rollout.logits.flatten(0, 1)).gather(0, actions)[0]
        advantages, returns = advantages.flatten(), (advantages + rollout.values).flatten()
        for _ in range(recipe.epochs):
            for rows in torch.randperm(len(inputs), device=self.device).split(recipe.minibatch):
                logits, values = self.network(inputs.index_select(0, rows))
                log_odds, advantage = _log_odds(logits), advantages[rows]
                advantage = (advantage - advantage.mean()) / (advantage.std(correction=0) + 1e-8)
                ratio = (log_odds.gather(0, actions[:, rows])[0] - before[rows]).exp()
                gain = torch.minimum(ratio * advantage, ratio.clamp(1 - CLIP, 1 + CLIP) * advantage).mean()
                entropy = -(log_odds.exp() * log_odds).sum(0).mean()
                value_error = nn.functional.mse_loss(values.flatten(), returns[rows])
                loss = VALUE_WEIGHT * value_error - gain - recipe.entropy * entropy
                self.descend(loss, learning_rate, MAX_GRADIENT_NORM)

    def _see(self, observations: np.ndarray) -> Tensor:
        return self._tensor(self.recipe.inputs(observations))

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.device)


def _log_odds(logits: Tensor) -> Tensor:
    """As (actions, samples), since Torch is several times slower along a short last axis."""
    return logits.T.log_softmax(0)
