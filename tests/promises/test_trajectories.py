"""An id's rules, defaults and random stream never change. If this fails, the change needs a new id.

Each line of the recording is one step of two games: their rewards, their flags, and a hash of the rest.
`python tests/promises/test_trajectories.py` records the cases that have no recording yet.
"""

import hashlib
import json
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

from arcade_envs import ENV_IDS
from arcade_envs.registry import known_ids

RECORDING = Path(__file__).parent / "stored" / "trajectories.json"
CASES = {
    **{env_id: (env_id, {}) for env_id in known_ids()},
    "marks": (ENV_IDS["minesweeper"], {"moves": "all", "first_click": "zero", "obs_type": "grid"}),
    "any": (ENV_IDS["minesweeper"], {"first_click": "any"}),
    "no_guess": (ENV_IDS["expert"], {"no_guess": True}),
    "sticky_pixels": (
        "ArcadeEnvs/Breakout-v0",
        {"obs_type": "pixels", "repeat_action_probability": 0.25, "level": 9},
    ),
}


def trajectory(case, backend):
    env_id, arguments = CASES[case]
    envs = gym.make_vec(env_id, 2, backend=backend, **arguments)
    envs.reset(seed=[0, 2**64 - 1])
    lines = []
    for step in range(100 if "Breakout" in env_id else 25):
        actions = (np.array([1, 2]) + step * step // 3 * 37) % envs.single_action_space.n
        observations, rewards, terminated, truncated, info = envs.step(actions)
        seen = hashlib.sha256(
            b"".join(array.tobytes() for array in (observations, *map(info.get, sorted(info))))
        )
        lines.append(f"{rewards.tolist()} {(terminated + 2 * truncated).tolist()} {seen.hexdigest()[:8]}")
    return lines


@pytest.mark.parametrize("case", CASES)
def test_the_recording_repeats(case, backend):
    assert trajectory(case, backend) == json.loads(RECORDING.read_text())[case]


if __name__ == "__main__":
    recorded = json.loads(RECORDING.read_text()) if RECORDING.exists() else {}
    RECORDING.write_text(
        json.dumps({case: trajectory(case, "numpy") for case in CASES} | recorded, indent=0) + "\n"
    )
