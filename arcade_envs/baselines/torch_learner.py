"""What the recipes with a loop of their own share."""

from pathlib import Path

import torch
from torch import Tensor, nn

from arcade_envs.baselines.muon import Muon
from arcade_envs.baselines.practice import Tally


class TorchLearner:
    """A `Learner` but for `start` and `update`."""

    checkpoint = "checkpoint.pt"

    def __init__(self, network: nn.Module, device: torch.device) -> None:
        self.network, self.device, self.steps, self.tally = network.to(device), device, 0, Tally()
        self.optimizer = Muon(network.parameters(), lr=0)

    def descend(self, loss: Tensor, learning_rate: float) -> None:
        for group in self.optimizer.param_groups:
            group["lr"] = learning_rate
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()

    def figures(self) -> dict[str, float]:
        return self.tally.take(at_least=200)

    def save(self, path: Path) -> None:
        parts = {"network": self.network.state_dict(), "optimizer": self.optimizer.state_dict()}
        torch.save({**parts, "updates": self.steps}, path)

    def restore(self, path: Path) -> None:
        saved = torch.load(path, self.device)
        self.network.load_state_dict(saved["network"])
        self.optimizer.load_state_dict(saved["optimizer"])
        self.steps = saved["updates"]
