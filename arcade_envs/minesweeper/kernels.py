"""The rules of `rules.py`, compiled: the same functions, with bit-identical results."""

from typing import Any

import numpy as np

from arcade_envs import random
from arcade_envs.jit import inline, kernel
from arcade_envs.minesweeper.codes import EXPLODED, FLAG, HIDDEN, QUESTION
from arcade_envs.minesweeper.flood import flood
from arcade_envs.minesweeper.state import MINE
from arcade_envs.simd import one_hot

_number = inline(random.number)
_below = inline(random.below)


@kernel
def reset(
    settings: np.ndarray, slots: np.ndarray, grids: np.ndarray, clues: np.ndarray, which: np.ndarray
) -> None:
    for slot in range(len(slots)):
        if which[slot]:
            _new_game(settings[0], slots[slot], grids[slot], clues[slot])


@kernel
def step(
    settings: np.ndarray,
    neighbours: np.ndarray,
    slots: np.ndarray,
    grids: np.ndarray,
    clues: np.ndarray,
    actions: np.ndarray,
    restart: bool,
    reward: np.ndarray,
    terminated: np.ndarray,
    truncated: np.ndarray,
    *view: np.ndarray,
) -> None:
    rules = settings[0]
    for slot in range(len(slots)):
        game = slots[slot]
        if _decided(game) | (game.steps >= rules.step_limit):
            reward[slot] = 0.0
            if restart:
                _new_game(rules, game, grids[slot], clues[slot])
        else:
            reward[slot] = _move(rules, neighbours, game, grids[slot], clues[slot], actions[slot])
        terminated[slot] = _decided(game)
        truncated[slot] = game.steps >= rules.step_limit
        _observe(rules, neighbours, game, grids[slot], view, slot)


@kernel
def observe(
    settings: np.ndarray, neighbours: np.ndarray, slots: np.ndarray, grids: np.ndarray, *view: np.ndarray
) -> None:
    for slot in range(len(slots)):
        _observe(settings[0], neighbours, slots[slot], grids[slot], view, slot)


@inline
def _observe(
    rules: Any, neighbours: np.ndarray, game: Any, grid: np.ndarray, view: tuple[np.ndarray, ...], slot: int
) -> None:
    planes, masks, won, mines = view
    cells, mask = len(grid), masks[slot]
    one_hot(grid, 0, planes.shape[1], planes[slot])
    one_hot(grid, HIDDEN, 1, mask)
    if len(mask) > cells:
        for cell in range(cells):
            mask[cells + cell] = _can_mark(rules, game, grid[cell])
            mask[2 * cells + cell] = _can_chord(neighbours, grid, cell)
    won[slot], mines[slot] = _won(game), rules.mines


@inline
def _new_game(rules: Any, game: Any, grid: np.ndarray, clues: np.ndarray) -> None:
    grid[:] = HIDDEN
    clues[:] = 0
    game.rng_draws += np.uint64(1)
    game.safe_left = len(grid) - rules.mines
    game.steps = game.flags = 0
    game.laid = game.lost = False


@inline
def _won(game: Any) -> bool:
    return (game.safe_left == 0) & (not game.lost)


@inline
def _decided(game: Any) -> bool:
    return (game.safe_left == 0) | game.lost


@inline
def _can_mark(rules: Any, game: Any, shown: int) -> bool:
    return (shown == FLAG) | (shown == QUESTION) | ((shown == HIDDEN) & (game.flags < rules.mines))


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
    rules: Any, neighbours: np.ndarray, game: Any, grid: np.ndarray, clues: np.ndarray, action: int
) -> float:
    """Play one action, and return its reward."""
    cells, opened = len(grid), 0
    if action < cells:
        changed = grid[action] == HIDDEN
        if changed:
            if not game.laid:
                _lay_mines(rules, neighbours, game, clues, action)
            opened = _reveal(rules, neighbours, game, grid, clues, action)
    elif action < 2 * cells:
        cell = action - cells
        shown = grid[cell]
        changed = _can_mark(rules, game, shown)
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
                    opened += _reveal(rules, neighbours, game, grid, clues, other)
    game.safe_left -= opened
    game.steps += 1
    return (
        rules.reward_progress * (opened / (cells - rules.mines))
        + rules.reward_safe * ((opened > 0) & (not game.lost))
        + rules.reward_win * _won(game)
        + rules.reward_loss * game.lost
        + rules.reward_idle * (not changed)
    )


@inline
def _lay_mines(rules: Any, neighbours: np.ndarray, game: Any, clues: np.ndarray, click: int) -> None:
    _shift_spared_cells(rules, neighbours, clues, click, MINE)  # they pass for mines, so no draw takes them
    layout_key, turn = _number(game.rng_key, game.rng_draws), np.uint64(0)
    left = rules.mines
    while left:
        cell = _below(_number(layout_key, turn), np.uint64(len(clues)))
        turn += np.uint64(1)
        if clues[cell] < MINE:
            left -= 1
            clues[cell] = MINE
            for side in range(8):
                clues[neighbours[cell, side]] += 1
    _shift_spared_cells(rules, neighbours, clues, click, -MINE)
    game.laid = True


@inline
def _shift_spared_cells(
    rules: Any, neighbours: np.ndarray, clues: np.ndarray, click: int, shift: int
) -> None:
    if rules.spare_first:
        clues[click] += shift
    if rules.spare_neighbours:
        for other in neighbours[click]:
            if other != click:
                clues[other] += shift


@inline
def _reveal(
    rules: Any, neighbours: np.ndarray, game: Any, grid: np.ndarray, clues: np.ndarray, cell: int
) -> int:
    """Open a hidden cell. Returns how many safe cells that opened."""
    clue = clues[cell]
    game.lost |= clue >= MINE
    grid[cell] = min(clue, EXPLODED)
    if clue == 0:
        return 1 + flood(rules, neighbours, grid, clues, cell)
    return int(clue < MINE)
