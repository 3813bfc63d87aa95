import os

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


@pytest.fixture(params=arcade_envs.ENV_IDS.values(), ids=arcade_envs.ENV_IDS)
def env_id(request):
    return request.param


@pytest.fixture(params=["numba", "numpy"])
def backend(request):
    return request.param
