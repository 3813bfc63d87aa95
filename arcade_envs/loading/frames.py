"""The last few observations of each episode, for a policy that was trained on stacks of them."""

import numpy as np

_MEMORY_BYTES = 2**26
"""A policy is never told that an episode has ended, so beyond this the longest unseen ones are forgotten."""


class FrameStack:
    """Before an episode's start there are zeros or, with `repeat_first`, copies of its first frame."""

    def __init__(self, depth: int, repeat_first: bool) -> None:
        self.depth, self.repeat_first = depth, repeat_first
        self._stacks: dict[int, list[np.ndarray]] = {}

    def __call__(self, observations: np.ndarray, episodes: np.ndarray) -> np.ndarray:
        """(episodes, depth, *shape), oldest first."""
        stacks = []
        for frame, episode in zip(observations, np.asarray(episodes).tolist(), strict=True):
            earlier = self._stacks.pop(episode, None) or [frame * self.repeat_first] * self.depth
            self._stacks[episode] = [*earlier[1:], frame.copy()]
            stacks.append(self._stacks[episode])
        kept = max(len(stacks), _MEMORY_BYTES // (self.depth * observations[0].nbytes))
        while len(self._stacks) > kept:
            del self._stacks[next(iter(self._stacks))]
        return np.array(stacks)
