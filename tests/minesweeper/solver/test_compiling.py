import os

from support import run_python

KERNELS = """
from dataclasses import dataclass
import numpy as np
from arcade_envs.minesweeper.solver.bundle import Bundle
from arcade_envs.minesweeper.solver.compiling import fragment, routine

@dataclass(frozen=True)
class Shop(Bundle):
    prices: np.ndarray
    till: np.void
    fee: int

@routine
def price(shop, item):
    return shop.prices[item] + shop.fee

@fragment
def sell(shop, item):
    shop.till.cash += price(shop, item)

@routine
def sell_all(shop):
    for item in range(len(shop.prices)):
        sell(shop, item)

tills = np.zeros(2, [("cash", "f8")])
sell_all(Shop(np.array([1.5, 2, 4]), tills[1], 10))
print(tills["cash"].tolist(), [len(each.stats.cache_hits) for each in (sell_all, price)])
"""


def test_a_cached_kernel_finds_the_kernel_that_it_calls_even_if_that_was_lost(tmp_path):
    folder = tmp_path / "shop"
    folder.mkdir()
    (folder / "kernels.py").write_text(KERNELS)
    options = {"cwd": folder, "env": {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path / "cache")}}
    assert run_python("-c", "import kernels", **options).strip() == "[0.0, 37.5] [0, 0]"
    assert run_python("-c", "import kernels", **options).strip() == "[0.0, 37.5] [1, 1]"
    next(tmp_path.rglob("*price*.nbi")).unlink()
    assert run_python("-c", "import kernels", **options).strip() == "[0.0, 37.5] [1, 0]"
