import os
import shutil
import sys

import pytest
from support import BREAKOUT, MINESWEEPER, ROOT, run_python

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


def test_damaged_files_are_compiled_again_and_mended(tmp_path):
    variables = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path)}
    run_python("-c", MOVE, env=variables)
    damaged = {next(tmp_path.rglob("*step*.nbi")): 40, next(tmp_path.rglob("*reset*.nbc")): 0}
    for path, length in damaged.items():
        path.write_bytes(path.read_bytes()[:length])
    assert run_python("-c", MOVE, env=variables).strip() == "247.0"
    assert all(path.stat().st_size > 100 for path in damaged)


@pytest.mark.skipif(sys.platform == "win32", reason="limits the size of files as POSIX does")
def test_games_run_with_a_full_cache_disk(tmp_path):
    full = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))"
    variables = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path), "PYTHONDONTWRITEBYTECODE": "1"}
    assert run_python("-c", full + MOVE, env=variables).strip() == "247.0"
    assert not list(tmp_path.rglob("*.nbc"))


def test_games_run_with_nowhere_to_cache_and_with_the_users_own_code_uncompiled(tmp_path):
    (tmp_path / "file").touch()
    variables = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path / "file" / "cache"), "NUMBA_DISABLE_JIT": "1"}
    more = f"""
print(gym.make("{MINESWEEPER}", mines=0).unwrapped.step(0)[2])
import numba
print(type(numba.njit(lambda: 0)).__name__)
"""
    assert run_python("-c", MOVE + more, env=variables).split() == ["247.0", "True", "function"]
