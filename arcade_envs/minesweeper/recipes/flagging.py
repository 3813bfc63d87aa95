"""The player of the recipe `cnn`."""

import numpy as np
import torch

from arcade_envs.agent import Setup
from arcade_envs.baselines.networks import first_best
from arcade_envs.minesweeper.codes import HIDDEN
from arcade_envs.minesweeper.recipes.frontier import Frontier, FrontierNetwork
from arcade_envs.minesweeper.solver.openings import opening

SURE = 7.0
"""The logit, either way, beyond which the network's word is taken: odds of about 1,100 to 1."""
MINE, UNSURE, SAFE = -1, 0, 1


class FlaggingPlayer:
    """Remembers the cells that the network was sure of, and guesses when a look adds none."""

    obs_type = "grid"

    def __init__(self, network: FrontierNetwork, setup: Setup) -> None:
        self.network, self.rules = network.eval(), setup.env_kwargs
        self.memory: dict[int, tuple[np.ndarray, np.ndarray]] = {}

    def __call__(self, observations: np.ndarray, episodes: np.ndarray) -> np.ndarray:
        grids = observations.reshape(len(observations), -1).copy()
        hidden, verdicts = grids == HIDDEN, self._recall(grids, episodes)
        first_click = opening(self.rules["rows"], self.rules["cols"], self.rules["first_click"])
        verdicts[hidden.all(1), first_click] = SAFE
        while (stuck := (verdicts != SAFE).all(1)).any():
            verdicts[stuck] = self._look(observations[stuck], verdicts[stuck] == MINE)
        self.memory = dict(zip(episodes, zip(grids, verdicts, strict=True), strict=True))
        return verdicts.argmax(1)

    def _recall(self, grids: np.ndarray, episodes: np.ndarray) -> np.ndarray:
        """The earlier verdicts on cells that are still hidden, where they can still hold."""
        nothing = grids[0], np.full(grids.shape[1], UNSURE, np.int8)
        earlier, verdicts = np.array([self.memory.get(episode, nothing) for episode in episodes]).swapaxes(
            0, 1
        )
        hidden = grids == HIDDEN
        same_game = ((earlier == HIDDEN) | (earlier == grids)).all(1) & (earlier != HIDDEN).any(1)
        not_all_flagged = (hidden & (verdicts != MINE)).any(1)
        return np.where(hidden & (same_game & not_all_flagged)[:, None], verdicts, UNSURE)

    @torch.inference_mode()
    def _look(self, grids: np.ndarray, flags: np.ndarray) -> np.ndarray:
        """Verdicts with a cell to open, or else with more flags."""
        frontier = Frontier(grids, flags.reshape(grids.shape), self.rules["mines"], torch.device("cpu"))
        estimates, merits = self.network(frontier)
        mines, safe = (estimates[-1] > SURE).numpy(), (estimates[-1] < -SURE).numpy()
        boards, best = np.arange(len(grids)), first_best(merits).numpy()
        mines[boards, best] = False  # so that a cell is always left to open
        safe[boards, best] |= ~mines.any(1) & ~safe.any(1)
        return np.select([safe, flags | mines], [SAFE, MINE], UNSURE)
