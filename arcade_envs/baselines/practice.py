"""The games on which PPO trains."""

from collections import defaultdict
from typing import Any

import numpy as np
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn

from arcade_envs.agent import Setup
from arcade_envs.game import Output
from arcade_envs.sb3 import GameVecEnv


class Tally:
    """Means by name, since they were last taken."""

    def __init__(self) -> None:
        self._sums: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(2))

    def add(self, name: str, total: float, count: float) -> None:
        self._sums[name] += total, count

    def take(self, at_least: int = 20) -> dict[str, float]:
        ready = [name for name, (_, count) in self._sums.items() if count >= at_least]
        return {name: float(np.divide(*self._sums.pop(name))) for name in ready}


class Practice(GameVecEnv):
    """A `GameVecEnv` whose rewards a recipe can shape. It leaves out the infos, which are costly."""

    def __init__(self, setup: Setup, count: int, **changes: Any) -> None:
        super().__init__(setup.env_id, count, **{**setup.env_kwargs, **changes})
        self.tally = Tally()

    def judge(self, out: Output, ended: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A step's rewards, and where the return ends although the game goes on. It also keeps the tally."""
        metric = self.batch.game.spec.metric
        results = out.info.is_success if metric == "win_rate" else out.info.score
        self.tally.add(metric.replace("_", " "), results[ended].sum(), ended.sum())
        return out.reward, out.terminated

    def advance(self, actions: np.ndarray) -> Output:
        return self.batch.advance(actions)

    def step_wait(self) -> VecEnvStepReturn:
        out = self.advance(self._actions)
        ended = out.terminated | out.truncated
        rewards, stops = self.judge(out, ended)
        infos: list[dict[str, Any]] = [{}] * self.num_envs
        if ended.any():
            for slot in np.flatnonzero(ended & ~stops):
                last = out.observation[slot].copy()
                infos[slot] = {"TimeLimit.truncated": True, "terminal_observation": last}
            out.observation[ended], _ = self.batch.game.restart(ended)
        return out.observation, rewards.astype(np.float32), ended | stops, infos
