"""The rules of `rules.py`, compiled: the same functions, with bit-identical results."""

from typing import Any

import numpy as np

from arcade_envs import random
from arcade_envs._util.jit import inline, kernel
from arcade_envs.game import Output
from arcade_envs.minesweeper.codes import EXPLODED, FLAG, HIDDEN, QUESTION
from arcade_envs.minesweeper.compiled.flood import flood
from arcade_envs.minesweeper.compiled.simd import one_hot
from arcade_envs.minesweeper.state import MINE, Arrays, Info

_number = inline(random.number)
_below = inline(random.below)
_pick_task = inline(random.pick_task)
_task_key = inline(random.task_key)


@kernel
def reset(arrays: Arrays, which: np.ndarray) -> None:
    for slot in range(len(which)):
        if which[slot]:
            _new_game(arrays.slots[slot], arrays.grids[slot], arrays.clues[slot])


@kernel
def step(arrays: Arrays, actions: np.ndarray, restart: bool, out: Output) -> None:
    settings = arrays.settings[0]
    for slot in range(len(actions)):
        game, grid, clues = arrays.slots[slot], arrays.grids[slot], arrays.clues[slot]
        if _decided(game) | (game.steps >= settings.step_limit):
            out.reward[slot] = 0.0
            if restart:
                _new_game(game, grid, clues)
        else:
            out.reward[slot] = _move(settings, arrays.neighbours, game, grid, clues, actions[slot])
        out.terminated[slot] = _decided(game)
        out.truncated[slot] = game.steps >= settings.step_limit
        _observe(arrays, slot, out.observation, out.info, out.info.task)


@kernel
def observe(arrays: Arrays, out: Output) -> None:
    for slot in range(len(arrays.slots)):
        _observe(arrays, slot, out.observation, out.info, out.info.task)


@inline
def _observe(arrays: Arrays, slot: int, planes: np.ndarray | None, info: Info, tasks: Any) -> None:
    """Numba drops the code for an argument that is `None`, but not for a field of one."""
    game, grid = arrays.slots[slot], arrays.grids[slot]
    cells, mask = len(grid), info.action_mask[slot]
    if planes is not None:
        one_hot(grid, 0, planes.shape[1], planes[slot])
    one_hot(grid, HIDDEN, 1, mask)
    if len(mask) > cells:
        for cell in range(cells):
            mask[cells + cell] = _can_mark(game, grid[cell])
            mask[2 * cells + cell] = _can_chord(arrays.neighbours, grid, cell)
    info.is_success[slot], info.mines[slot] = _won(game), game.mines
    if tasks is not None:
        tasks[slot] = game.task


@inline
def _new_game(game: Any, grid: np.ndarray, clues: np.ndarray) -> None:
    grid[:] = HIDDEN
    clues[:] = 0
    game.rng_draws += np.uint64(1)
    game.task, game.by_task = -1, (game.num_tasks > 0) | (game.start_task > 0)
    if game.by_task:
        game.task = _pick_task(_number(game.rng_key, game.rng_draws), game.num_tasks, game.start_task)
    game.mines = game.next_mines
    game.safe_left = len(grid) - game.mines
    game.steps = game.flags = 0
    game.laid = game.lost = False


@inline
def _won(game: Any) -> bool:
    return (game.safe_left == 0) & (not game.lost)


@inline
def _decided(game: Any) -> bool:
    return (game.safe_left == 0) | game.lost


@inline
def _can_mark(game: Any, shown: int) -> bool:
    return (shown == FLAG) | (shown == QUESTION) | ((shown == HIDDEN) & (game.flags < game.mines))


@inline
def _can_chord(neighbours: np.ndarray, grid: np.ndarray, cell: int) -> bool:
    if not 0 < grid[cell] < HIDDEN:
        return False
    flags = hidden = 0
    for side in range(8):
        shown = grid[neighbours[cell, side]]
        flags += shown == FLAG
        hidden += shown == HIDDEN
    return flags == grid[cell] and hidden > 0


@inline
def _move(
    settings: Any, neighbours: np.ndarray, game: Any, grid: np.ndarray, clues: np.ndarray, action: int
) -> float:
    """Play one action, and return its reward."""
    cells, opened = len(grid), 0
    if action < cells:
        changed = grid[action] == HIDDEN
        if changed:
            if not game.laid:
                _lay_mines(settings, neighbours, game, clues, action)
            opened = _reveal(settings, neighbours, game, grid, clues, action)
    elif action < 2 * cells:
        cell = action - cells
        shown = grid[cell]
        changed = _can_mark(game, shown)
        if changed:
            grid[cell] = HIDDEN if shown == QUESTION else shown + 1
            game.flags += int(shown == HIDDEN) - int(shown == FLAG)
    else:
        cell = action - 2 * cells
        changed = _can_chord(neighbours, grid, cell)
        if changed:
            for side in range(8):
                other: Any = np.int64(neighbours[cell, side])  # a second type would compile `_reveal` again
                if grid[other] == HIDDEN:
                    opened += _reveal(settings, neighbours, game, grid, clues, other)
    game.safe_left -= opened
    game.steps += 1
    return (
        settings.reward_progress * (opened / (cells - game.mines))
        + settings.reward_safe * ((opened > 0) & (not game.lost))
        + settings.reward_win * _won(game)
        + settings.reward_loss * game.lost
        + settings.reward_idle * (not changed)
    )


@inline
def _lay_mines(settings: Any, neighbours: np.ndarray, game: Any, clues: np.ndarray, click: int) -> None:
    _shift_spared_cells(settings, neighbours, clues, click, MINE)  # as mines, which no draw takes
    layout_key = _task_key(game.task) if game.by_task else _number(game.rng_key, game.rng_draws)
    left, turn = game.mines, np.uint64(0)
    while left:
        cell = _below(_number(layout_key, turn), np.uint64(len(clues)))
        turn += np.uint64(1)
        if clues[cell] < MINE:
            left -= 1
            clues[cell] = MINE
            for side in range(8):
                clues[neighbours[cell, side]] += 1
    _shift_spared_cells(settings, neighbours, clues, click, -MINE)
    game.laid = True


@inline
def _shift_spared_cells(
    settings: Any, neighbours: np.ndarray, clues: np.ndarray, click: int, shift: int
) -> None:
    if settings.spare_first:
        clues[click] += shift
    if settings.spare_neighbours:
        for other in neighbours[click]:
            if other != click:
                clues[other] += shift


@inline
def _reveal(
    settings: Any, neighbours: np.ndarray, game: Any, grid: np.ndarray, clues: np.ndarray, cell: int
) -> int:
    """Open a hidden cell. Returns how many safe cells that opened."""
    clue = clues[cell]
    game.lost |= clue >= MINE
    grid[cell] = min(clue, EXPLODED)
    if clue == 0:
        return 1 + flood(settings, neighbours, grid, clues, cell)
    return int(clue < MINE)
