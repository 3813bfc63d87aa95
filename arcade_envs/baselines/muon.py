"""The Muon optimiser (Jordan et al., 2024), for a whole network.

Muon orthogonalises the update of each hidden layer, and so needs far fewer samples here than Adam.
`torch.optim.Muon` refuses any parameter that is not a matrix, so it takes no convolution and no bias.
"""

import math
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

MOMENTUM = 0.9
SMALLEST_SIDE = 16  # thinner layers, such as the heads, keep Adam


class Muon(torch.optim.Adam):
    """Muon for the hidden layers and Adam for the rest, scaled so that one learning rate suits both.

    `decay` shrinks the hidden layers alone. Their steps have one size, so without it they grow and grow.
    """

    def __init__(self, parameters: Iterable[Tensor], lr: float, decay: float = 0, **adam: Any) -> None:
        every, self.decay = list(parameters), decay
        super().__init__([weight for weight in every if not _is_hidden_layer(weight)], lr, **adam)
        self.add_param_group({"params": [weight for weight in every if _is_hidden_layer(weight)]})

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        hidden = self.param_groups[1]
        alike: dict[torch.Size, list[Tensor]] = defaultdict(list)
        for weight in hidden["params"]:
            alike[weight.shape].append(weight)
        for weights in alike.values():  # together, since a small matrix costs mostly the calls
            updates = _orthogonalised(torch.stack([self._look_ahead(weight) for weight in weights]))
            rate = hidden["lr"] * 0.2 * math.sqrt(max(updates.shape[1:]))
            for weight, update in zip(weights, updates, strict=True):
                weight.mul_(1 - hidden["lr"] * self.decay).sub_(update.reshape_as(weight), alpha=rate)
                weight.grad = None  # so that Adam passes over it
        super().step()

    def _look_ahead(self, weight: Tensor) -> Tensor:
        """The gradient with Nesterov's momentum, as a matrix."""
        assert weight.grad is not None
        if not (state := self.state[weight]):
            state.update(
                velocity=torch.zeros_like(weight), step=torch.zeros(())
            )  # Adam loads only with a step
        state["velocity"].lerp_(weight.grad, 1 - MOMENTUM)
        return weight.grad.lerp(state["velocity"], MOMENTUM).flatten(1)


def _is_hidden_layer(weight: Tensor) -> bool:
    return weight.ndim > 1 and min(weight.flatten(1).shape) >= SMALLEST_SIDE


def _orthogonalised(matrices: Tensor) -> Tensor:
    """Push every singular value close to 1, by five Newton-Schulz steps with the paper's coefficients."""
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonalised(matrices.mT).mT
    matrices = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)
    for _ in range(5):
        gram = matrices @ matrices.mT
        matrices = matrices.baddbmm(
            gram.baddbmm(gram, gram, beta=-4.7750, alpha=2.0315), matrices, beta=3.4445
        )
    return matrices
