import os
import random
import secrets
import sys

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

import arcade_envs

# Set before Pygame and Torch are imported: no test opens a real window or fights another for the cores.
os.environ["SDL_VIDEODRIVER"] = os.environ["SDL_AUDIODRIVER"] = "dummy"
os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def repeatable_entropy(monkeypatch):
    """What a test leaves unseeded is the same in every run, so that it cannot pass or fail by luck."""
    stream = random.Random(0)
    for module in (secrets, np.random.bit_generator):
        monkeypatch.setattr(module, "randbits", stream.getrandbits)
    np.random.seed(0)  # noqa: NPY002  Stable-Baselines3 draws from it
    if torch := sys.modules.get("torch"):
        torch.manual_seed(0)


@pytest.fixture(params=[name for name in arcade_envs.ENV_IDS if name not in ("intermediate", "expert")])
def env_id(request):
    """Each game once. The larger boards differ only in size, and have tests of their own."""
    return arcade_envs.ENV_IDS[request.param]


@pytest.fixture(params=["numba", "numpy"])
def backend(request):
    return request.param
