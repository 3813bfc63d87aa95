"""Does Minesweeper's `ppo` earn its own loop? It gets a third of the time that Stable-Baselines3 gets.

python -m benchmarks.own_loop
"""

from dataclasses import dataclass
from functools import partial
from typing import Any

from torch import Tensor, nn

from arcade_envs.agent import Setup
from arcade_envs.baselines import PlainPPO, train
from arcade_envs.baselines.networks import NetworkPolicy, dense
from arcade_envs.baselines.ppo import QuietPPO
from arcade_envs.bench import Agent, bench
from arcade_envs.minesweeper.recipes.masked import MaskedPPO
from arcade_envs.minesweeper.recipes.ppo import BoardPPO, CellNetwork

RECIPES = {
    "own-loop": ("ppo", 0.5),
    "sb3-same-network": ("benchmarks.own_loop:SameNetwork", 1.5),
    "sb3-stock": ("arcade_envs.minesweeper.recipes.masked:MaskedPPO", 1.5),
}
"""Each with its minutes."""
SEEDS, GAMES, BENCH_SEED = (0, 1, 2), 1000, 2026


class WithCritic(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.actor, self.critic = CellNetwork(BoardPPO.width, BoardPPO.layers), dense(10, 16, 1)

    def forward(self, planes: Tensor) -> tuple[Tensor, Tensor]:
        return self.actor(planes)[0], self.critic(planes.float().mean((2, 3)))


@dataclass
class SameNetwork(MaskedPPO):
    """The rewards and settings that were tuned for Stable-Baselines3, with the network and Muon of `ppo`."""

    algorithm = QuietPPO  # the network masks the open cells itself
    player = PlainPPO.player

    def network(self, setup: Setup) -> nn.Module:
        return WithCritic()

    def policy(self, setup: Setup) -> tuple[type, dict[str, Any]]:
        return NetworkPolicy, {"make_network": partial(self.network, setup)}


def main() -> None:
    agents = []
    for seed in SEEDS:
        for name, (recipe, minutes) in RECIPES.items():
            folder = f"runs/{name}-seed{seed}"
            train("minesweeper", recipe, minutes=minutes, seed=seed, folder=folder, episodes=0, threads=1)
            agents.append(Agent(folder, f"{name}, seed {seed}"))
    print(bench("minesweeper", agents, episodes=GAMES, seed=BENCH_SEED, workers=1))


if __name__ == "__main__":
    main()
