"""Single positions that have a certainly safe cell, as the rows of a data set."""

import hashlib
import math
from collections.abc import Iterable, Mapping
from typing import Any

import gymnasium as gym
import numpy as np

from arcade_envs import minesweeper
from arcade_envs._util import checks
from arcade_envs.minesweeper.codes import HIDDEN
from arcade_envs.text.difficulty import DIFFICULTIES, difficulties
from arcade_envs.text.env import DEFAULT_ID, DEFAULTS, check_game, text_id
from arcade_envs.text.prompts import PROMPT, checked_prompt, fill

_CELLS_AT_ONCE = 20_000
_PATIENCE = 30  # batches of games in a row that give no new puzzle


def puzzles(
    n: int,
    seed: int,
    env_id: str = DEFAULT_ID,
    *,
    mix: Mapping[str, float] | None = None,
    exclude: Iterable[Mapping[str, Any]] = (),
    prompt: str = PROMPT,
    **kwargs: Any,
) -> list[dict[str, Any]]:
    """`n` different positions, each from a game of its own. `kwargs` are the game's, as in `make`.

    `mix` gives the share of each of the DIFFICULTIES, which otherwise come as they do in play.
    No puzzle has the board or the grid of a puzzle in `exclude`.
    """
    n, rng = checks.whole_number("n", n, 0, math.inf), np.random.default_rng(checks.seed(seed))
    wanted, prompt = _quotas(n, mix), checked_prompt(prompt)
    envs = _batch(text_id(env_id), {**DEFAULTS, **kwargs})
    taken_grids, taken_boards = set(), set()
    for row in exclude:
        taken_grids.add(np.asarray(row["grid"], np.int8).tobytes())
        taken_boards.add(row["board_id"])

    rows: list[dict[str, Any]] = []
    fruitless = 0
    while len(rows) < n:
        grids, slots, games = _play(envs, rng)
        order = rng.permutation(len(grids))
        if mix is None:  # any position will do, so only the first of each game needs a difficulty
            order = order[np.unique(slots[order], return_index=True)[1]]
        grids, slots, before = grids[order], slots[order], len(rows)
        unused = {slot for slot, game in enumerate(games) if game["board_id"] not in taken_boards}
        for grid, slot, level in zip(grids, slots.tolist(), difficulties(grids).tolist(), strict=True):
            if slot in unused and wanted[level] and len(rows) < n and grid.tobytes() not in taken_grids:
                unused.remove(slot)
                taken_grids.add(grid.tobytes())
                wanted[level] -= 1
                text = fill(prompt, grid, games[slot]["mines"])
                rows.append(
                    {"prompt": text, "grid": grid.tolist(), "difficulty": DIFFICULTIES[level], **games[slot]}
                )
        fruitless = 0 if len(rows) > before else fruitless + 1
        if fruitless == _PATIENCE:
            lacking = ", ".join(name for name, count in zip(DIFFICULTIES, wanted, strict=True) if count)
            raise ValueError(
                f"found only {len(rows):,} of {n:,} different puzzles, and no more of {lacking}; "
                "ask for fewer, or allow more tasks or a larger board"
            )
    return [rows[index] for index in rng.permutation(n)]  # the rare difficulties were found last


def _quotas(n: int, mix: Mapping[str, float] | None) -> list[int]:
    """The most puzzles to take of each difficulty."""
    if mix is None:
        return [n] * len(DIFFICULTIES)
    checks.known_keys("difficulty", mix, DIFFICULTIES)
    shares = np.cumsum(
        [checks.real_number(f"mix[{name!r}]", mix.get(name, 0), 0, 1e18) for name in DIFFICULTIES]
    )
    if shares[-1] == 0:
        raise ValueError("mix must give some difficulty a share above 0")
    return np.diff(np.rint(shares / shares[-1] * n), prepend=0).astype(int).tolist()


def _batch(env_id: str, arguments: dict[str, Any]) -> Any:
    game = gym.make(env_id, **arguments).get_wrapper_attr("game")
    check_game(game)
    count = math.ceil(_CELLS_AT_ONCE / game.options.cells)
    return gym.make_vec(env_id, count, autoreset_mode="Disabled", **arguments)


def _play(envs: Any, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, list[dict[str, Any]]]:
    """Play a game in each slot, on a random one of the least risky cells.

    Returns the positions that had a safe cell, the slot of each, and the columns that describe each game.
    """
    grids, info = envs.reset(seed=int(rng.integers(2**63)))
    actions = rng.integers(grids[0].size, size=len(grids))
    positions, slots = [], []
    playing = np.arange(len(grids))
    while playing.size:
        grids, _, terminated, truncated, _ = envs.step(actions)
        playing = np.flatnonzero(~(terminated | truncated))
        shown = grids[playing]
        risks = np.where(shown == HIDDEN, minesweeper.mine_probabilities(shown, info["mines"][playing]), 1)
        risks = risks.reshape(len(shown), grids[0].size)
        least = risks.min(axis=1, keepdims=True)
        actions[playing] = np.where(risks == least, rng.random(risks.shape), -1).argmax(axis=1)
        has_safe_cell = least[:, 0] == 0
        positions.append(shown[has_safe_cell])
        slots.append(playing[has_safe_cell])

    columns = {key: info[key].tolist() for key in ("mines", "task") if key in info}
    columns["board_id"] = [hashlib.sha256(board).hexdigest()[:16] for board in envs.get_state()["board"]]
    games = [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]
    return np.concatenate(positions), np.concatenate(slots), games
