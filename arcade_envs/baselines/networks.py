"""Layers that several recipes share, and the policy through which Stable-Baselines3 trains a network."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.distributions import CategoricalDistribution
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor, nn

from arcade_envs.baselines.muon import Muon


class Standardise(nn.Module):
    """Shifts and scales each input by what training has seen of it. The weights file keeps both."""

    mean: Tensor
    variance: Tensor
    batches: Tensor

    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(inputs))
        self.register_buffer("variance", torch.ones(inputs))
        self.register_buffer("batches", torch.zeros(()))

    def forward(self, inputs: Tensor) -> Tensor:
        if self.training:
            self.batches += 1
            sample = inputs[:256]  # a minibatch is shuffled, so this is as good and cheaper
            self.mean.lerp_(sample.mean(0), 1 / self.batches)
            self.variance.lerp_((sample - self.mean).square().mean(0), 1 / self.batches)
        return ((inputs - self.mean) * (self.variance + 1e-4).rsqrt()).clamp_(-5, 5)


class DenseNetwork(nn.Module):
    """From a flat observation to the actions' logits and the value, with no layer in common."""

    def __init__(self, inputs: int, actions: int, width: int) -> None:
        super().__init__()
        self.standardise = Standardise(inputs)
        self.actor, self.critic = dense(inputs, width, actions), dense(inputs, width // 2, 1)

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        inputs = self.standardise(observations.flatten(1).float())
        return self.actor(inputs), self.critic(inputs)


def dense(inputs: int, width: int, outputs: int) -> nn.Module:
    hidden = [nn.Linear(inputs, width), nn.ReLU(inplace=True), nn.Linear(width, width), nn.ReLU(inplace=True)]
    return nn.Sequential(*hidden, head(width, outputs))


def head(inputs: int, outputs: int) -> nn.Linear:
    """A last layer that starts near zero, so that every action is tried."""
    layer = nn.Linear(inputs, outputs)
    ActorCriticPolicy.init_weights(layer, gain=0.01)
    return layer


class NetworkPolicy(ActorCriticPolicy):
    """A policy around any network from observations to `(logits, values)`, trained by Muon.

    It works on the logits directly, since Torch's distributions cost as much as a small network.
    """

    def __init__(self, *spaces_and_rate: Any, make_network: Callable[[], nn.Module], **options: Any) -> None:
        self.make_network = make_network
        super().__init__(*spaces_and_rate, **options)

    def _build(self, lr_schedule: Schedule) -> None:
        self.network, self.action_net = self.make_network(), nn.Identity()
        self.optimizer = Muon(self.parameters(), lr_schedule(1))

    def forward(self, obs: Tensor, deterministic: bool = False) -> tuple[Tensor, Tensor, Tensor]:
        logits, values = self.network(obs)
        log_odds = logits.log_softmax(1)
        gumbel = 0 if deterministic else -(-torch.rand_like(logits).log()).log()
        actions = (log_odds + gumbel).argmax(1, keepdim=True)
        return actions[:, 0], values, log_odds.gather(1, actions)[:, 0]

    def evaluate_actions(self, obs: Any, actions: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        logits, values = self.network(obs)
        log_odds = logits.log_softmax(1)
        return values, log_odds.gather(1, actions[:, None])[:, 0], -(log_odds.exp() * log_odds).sum(1)

    def predict_values(self, obs: Any) -> Tensor:
        return self.network(obs)[1]

    def get_distribution(self, obs: Any) -> CategoricalDistribution:
        logits = self.network(obs)[0]
        return CategoricalDistribution(logits.shape[1]).proba_distribution(logits)


class BestAction:
    """Plays the highest logit."""

    def __init__(self, network: nn.Module, obs_type: str) -> None:
        self.network, self.obs_type = network.eval(), obs_type

    @torch.inference_mode()
    def __call__(self, observations: np.ndarray, episodes: np.ndarray) -> np.ndarray:
        rows_at_once = max(1, 100_000 // observations[0].size)  # small enough for the processor's cache
        parts = torch.as_tensor(observations).split(rows_at_once)
        return torch.cat([first_best(self.network(part)[0]) for part in parts]).numpy()


def first_best(scores: Tensor) -> Tensor:
    """`argmax`, with ties kept from rounding, which varies with the size of the batch."""
    best = scores.amax(1, keepdim=True)
    return (scores >= best - 1e-4 * (1 + best.abs())).byte().argmax(1)
