import os
import shutil

from support import BREAKOUT, ROOT, run_python

MOVE = f"""
import gymnasium as gym, arcade_envs
env = gym.make("{BREAKOUT}", frameskip=1).unwrapped
env.step(2)
print(env.get_state()["paddle_x"])
"""


def test_the_cache_follows_a_change_in_another_file_and_stays_out_of_the_package(tmp_path):
    package = shutil.copytree(
        ROOT / "arcade_envs", tmp_path / "arcade_envs", ignore=shutil.ignore_patterns("__pycache__")
    )
    variables = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path / "cache"), "PYTHONDONTWRITEBYTECODE": "1"}
    assert run_python("-c", MOVE, cwd=tmp_path, env=variables).strip() == "247.0"
    assert list((tmp_path / "cache").rglob("*.nbi")) and not list(package.rglob("__pycache__"))

    constants = package / "breakout" / "constants.py"
    constants.write_text(constants.read_text().replace("PADDLE_SPEED = 7", "PADDLE_SPEED = 9"))
    assert run_python("-c", MOVE, cwd=tmp_path, env=variables).strip() == "249.0"


def test_games_run_with_nowhere_to_cache(tmp_path):
    (tmp_path / "file").touch()
    variables = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path / "file" / "cache")}
    assert run_python("-c", MOVE, env=variables).strip() == "247.0"
