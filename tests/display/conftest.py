import platformdirs
import pygame
import pytest

from arcade_envs.display import stopwatch, window


class FakeTime:
    """Stands in for the `time` module. It moves only when someone sleeps."""

    def __init__(self):
        self.now = 100.0

    def perf_counter(self):
        return self.now

    monotonic = perf_counter

    def sleep(self, seconds):
        self.now += seconds


@pytest.fixture(autouse=True)
def no_screen(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    pygame.quit()
    pygame.display.init()


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    fake = FakeTime()
    monkeypatch.setattr(window, "time", fake)
    monkeypatch.setattr(stopwatch, "time", fake)
    return fake


@pytest.fixture(autouse=True)
def best_file(monkeypatch, tmp_path):
    monkeypatch.setattr(platformdirs, "user_data_path", lambda name, **_: tmp_path / "data" / name)
    return tmp_path / "data" / "arcade-envs" / "best.json"


@pytest.fixture
def on_screen():
    """What an environment's window shows, as (height, width, 3)."""

    def read(env):
        return pygame.surfarray.array3d(env.unwrapped.display.window._window.get_surface()).swapaxes(0, 1)

    return read
