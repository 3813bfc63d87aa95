"""The Muon optimiser (Jordan et al., 2024), for a whole network.

Muon orthogonalises the update of each hidden layer, and so needs far fewer samples here than Adam.
`torch.optim.Muon` takes matrices only, while Stable-Baselines3 hands one optimiser every parameter,
convolutions and biases included.
"""

import math
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

MOMENTUM = 0.9
SMALLEST_SIDE = 16  # thinner layers, such as the heads, keep Adam


class Muon(torch.optim.Adam):
    """Muon for the hidden layers and Adam for the rest, scaled so that one learning rate suits both."""

    def __init__(self, parameters: Iterable[Tensor], lr: float, **adam: Any) -> None:
        every = list(parameters)
        super().__init__([weight for weight in every if not _is_hidden_layer(weight)], lr, **adam)
        self.add_param_group({"params": [weight for weight in every if _is_hidden_layer(weight)]})

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        hidden = self.param_groups[1]
        for weight in hidden["params"]:
            velocity = self.state[weight].setdefault("velocity", torch.zeros_like(weight))
            self.state[weight].setdefault("step", torch.zeros(()))  # Adam expects one when it loads a state
            velocity.lerp_(weight.grad, 1 - MOMENTUM)
            update = _orthogonalised(weight.grad.lerp(velocity, MOMENTUM).flatten(1))
            weight.sub_(update.reshape_as(weight), alpha=hidden["lr"] * 0.2 * math.sqrt(max(update.shape)))
            weight.grad = None  # so that Adam passes over it
        super().step()


def _is_hidden_layer(weight: Tensor) -> bool:
    return weight.ndim > 1 and min(weight.flatten(1).shape) >= SMALLEST_SIDE


def _orthogonalised(matrix: Tensor) -> Tensor:
    """Push every singular value close to 1, by five Newton-Schulz steps with the paper's coefficients."""
    if len(matrix) > matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = torch.addmm(
            matrix, torch.addmm(gram, gram, gram, beta=-4.7750, alpha=2.0315), matrix, beta=3.4445
        )
    return matrix
