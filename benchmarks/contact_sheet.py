"""Draw the walls of the first 24 tasks: python -m benchmarks.contact_sheet docs/images/walls.png"""

import sys
from typing import Any

import gymnasium as gym
import numpy as np
import pygame

from arcade_envs import ENV_IDS
from arcade_envs.display.drawing import as_surface

ROWS, COLS = 6, 4

if __name__ == "__main__":
    envs: Any = gym.make_vec(ENV_IDS["walls"], ROWS * COLS, obs_type="rgb", backend="numpy")
    walls = envs.reset(options={"task": np.arange(ROWS * COLS)})[0][:, 54:234]
    sheet = np.vstack([np.hstack(list(row)) for row in np.split(walls, ROWS)])
    pygame.image.save(pygame.transform.smoothscale_by(as_surface(sheet), 0.625), sys.argv[1])
