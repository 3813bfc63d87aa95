"""The rules of `rules.py`, compiled: the same functions, with bit-identical results."""

from typing import Any

import numpy as np

from arcade_envs import random
from arcade_envs._util.jit import inline, jit, kernel
from arcade_envs.game.backend import Output
from arcade_envs.minesweeper.codes import EXPLODED, FLAG, HIDDEN, QUESTION
from arcade_envs.minesweeper.compiled import bitboards, simd
from arcade_envs.minesweeper.compiled.simd import LANES
from arcade_envs.minesweeper.state import MINE, Arrays, Info

_number = inline(random.number)
_below = inline(random.below)
_pick_task = inline(random.pick_task)
_task_key = inline(random.task_key)

_AHEAD = 6  # slots


@kernel
def reset(arrays: Arrays, which: np.ndarray) -> None:
    for slot in range(len(which)):
        if which[slot]:
            _new_game(arrays.slots[slot], arrays.grids[slot], arrays.clues[slot])


@kernel
def step(arrays: Arrays, actions: np.ndarray, restart: bool, out: Output) -> None:
    settings, planes, masks = arrays.settings[0], out.observation, out.info.action_mask
    # Without marks, a cell changes only by being opened or hidden, and the mask shows which were hidden.
    patches = settings.keeps_output and masks.shape[1] == arrays.grids.shape[1] >= LANES
    for slot in range(len(actions)):
        game, grid, clues = arrays.slots[slot], arrays.grids[slot], arrays.clues[slot]
        action, safe_left = actions[slot], game.safe_left
        if patches and len(grid) > 2 * LANES and slot + 2 * _AHEAD < len(actions):
            _fetch_ahead(arrays, actions, slot, planes, masks)
        over = _decided(game) | (game.steps >= settings.step_limit)
        if over:
            out.reward[slot] = 0.0
            if restart:
                _new_game(game, grid, clues)
        else:
            out.reward[slot] = _move(arrays, game, grid, clues, action)
        out.terminated[slot] = _decided(game)
        out.truncated[slot] = game.steps >= settings.step_limit
        _write_info(game, slot, out.info, out.info.task)
        if not (patches and game.in_output):
            _write_cells(arrays, slot, planes, masks[slot])
            game.in_output = patches
        elif over:
            if restart:
                _write_all_hidden(slot, planes, masks[slot])
        elif safe_left - game.safe_left > 1:
            _write_opened_lanes(grid, slot, planes, masks[slot])
        else:
            _write_opened_cell(grid, np.uint64(action), slot, planes, masks[slot])


@kernel
def observe(arrays: Arrays, out: Output) -> None:
    for slot in range(len(arrays.slots)):
        _write_info(arrays.slots[slot], slot, out.info, out.info.task)
        _write_cells(arrays, slot, out.observation, out.info.action_mask[slot])


@inline
def _fetch_ahead(arrays: Arrays, actions: np.ndarray, slot: int, planes: Any, masks: np.ndarray) -> None:
    """A move touches five bytes that lie far apart. On large boards, waiting for them is most of its cost."""
    near, far, cells = slot + _AHEAD, slot + 2 * _AHEAD, masks.shape[1]
    simd.prefetch(arrays.grids[far], actions[far])
    simd.prefetch(arrays.clues[far], actions[far])
    simd.prefetch(masks[near], actions[near])
    if planes is not None:
        simd.prefetch(planes[near], HIDDEN * cells + actions[near])
        simd.prefetch(planes[near], min(arrays.clues[near, actions[near]], HIDDEN) * cells + actions[near])


@inline
def _write_info(game: Any, slot: int, info: Info, tasks: np.ndarray | None) -> None:
    """Numba drops the code for an argument that is `None`, but not for a field of one."""
    info.is_success[slot], info.mines[slot] = _won(game), game.mines
    if tasks is not None:
        tasks[slot] = game.task


@inline
def _write_cells(arrays: Arrays, slot: int, planes: np.ndarray | None, mask: np.ndarray) -> None:
    game, grid = arrays.slots[slot], arrays.grids[slot]
    cells = len(grid)
    if planes is not None:
        simd.one_hot(grid, 0, planes.shape[1], planes[slot])
    simd.one_hot(grid, HIDDEN, 1, mask)
    if len(mask) > cells:
        for cell in range(cells):
            mask[cells + cell] = _can_mark(game, grid[cell])
            mask[2 * cells + cell] = _can_chord(arrays.neighbours, grid, cell)


@inline
def _write_all_hidden(slot: int, planes: np.ndarray | None, mask: np.ndarray) -> None:
    simd.fill(mask, 1)
    if planes is not None:
        simd.fill(planes[slot, :HIDDEN], 0)
        simd.fill(planes[slot, HIDDEN], 1)


@inline
def _write_opened_lanes(grid: np.ndarray, slot: int, planes: np.ndarray | None, mask: np.ndarray) -> None:
    """Write those stretches of the board in which a cell has opened."""
    for chunk in range(0, len(grid), LANES):
        start = simd.lanes_from(chunk, len(grid))
        if simd.where_equal(grid, start, HIDDEN) != simd.where_equal(mask, start, 1):
            simd.one_hot_lanes(grid, start, HIDDEN, 1, mask)
            if planes is not None:
                simd.one_hot_lanes(grid, start, 0, HIDDEN + 1, planes[slot])


@inline
def _write_opened_cell(grid: np.ndarray, cell: Any, slot: int, planes: Any, mask: np.ndarray) -> None:
    mask[cell] = 0
    if planes is not None:
        flat, cells = planes[slot].flat, np.uint64(len(grid))
        flat[np.uint64(min(grid[cell], HIDDEN)) * cells + cell] = 1  # an exploded mine ends up in no plane
        flat[np.uint64(HIDDEN) * cells + cell] = 0


@inline
def _new_game(game: Any, grid: np.ndarray, clues: np.ndarray) -> None:
    simd.fill(grid, HIDDEN)
    simd.fill(clues, 0)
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
def _move(arrays: Arrays, game: Any, grid: np.ndarray, clues: np.ndarray, action: int) -> float:
    """Play one action, and return its reward."""
    settings, neighbours, cells, opened = arrays.settings[0], arrays.neighbours, len(grid), 0
    if action < cells:
        target = np.uint64(action)  # an unsigned index needs no test for wrapping
        changed = grid[target] == HIDDEN
        if not game.laid and changed:
            _lay_mines(arrays, game, clues, action)
        opened = _reveal(arrays, game, grid, clues, target)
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
                opened += _reveal(arrays, game, grid, clues, np.uint64(neighbours[cell, side]))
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
def _lay_mines(arrays: Arrays, game: Any, clues: np.ndarray, click: int) -> None:
    layout_key = _task_key(game.task) if game.by_task else _number(game.rng_key, game.rng_draws)
    game.laid = True
    if bitboards.fits(arrays):
        return bitboards.lay_mines(arrays, layout_key, np.int64(game.mines), clues, click)
    _set_spared_cells(arrays, clues, click, MINE)  # as mines, which no draw takes
    left, turn = game.mines, np.uint64(0)
    while left:
        cell = _below(_number(layout_key, turn), np.uint64(len(clues)))
        turn += np.uint64(1)
        left -= clues[cell] != MINE
        clues[cell] = MINE
    _set_spared_cells(arrays, clues, click, 0)
    _count_clues(arrays, clues)


@inline
def _set_spared_cells(arrays: Arrays, clues: np.ndarray, click: int, clue: int) -> None:
    if arrays.settings[0].spare_first:
        clues[click] = clue
    if arrays.settings[0].spare_neighbours:
        for other in arrays.neighbours[click]:
            clues[other] = clue


@inline
def _count_clues(arrays: Arrays, clues: np.ndarray) -> None:
    """Give each cell that is no mine its number."""
    cells, cols = len(clues), arrays.settings[0].cols
    if cells < LANES:
        for cell in range(cells):
            if clues[cell] == MINE:
                for other in arrays.neighbours[cell]:
                    clues[other] += clues[other] != MINE
        return
    for chunk in range(0, cells, LANES):
        start = simd.lanes_from(chunk, cells)
        has_left = simd.where_equal(arrays.sides[0], start, 1)
        has_right = simd.where_equal(arrays.sides[1], start, 1)
        above = _mines_in_row(clues, start - cols, has_left, has_right)
        left, own, right = _mines_in_row(clues, start, has_left, has_right)
        below = _mines_in_row(clues, start + cols, has_left, has_right)
        simd.write_counts(clues, start, (*above, left, right, *below), own, MINE)


@inline
def _mines_in_row(clues: np.ndarray, start: int, has_left: Any, has_right: Any) -> tuple[Any, Any, Any]:
    """For each of the lanes from `start` on, a bit for a mine on its left, in it, and on its right."""
    return (
        simd.where_equal_near(clues, start - 1, MINE) & has_left,
        simd.where_equal_near(clues, start, MINE),
        simd.where_equal_near(clues, start + 1, MINE) & has_right,
    )


@inline
def _reveal(arrays: Arrays, game: Any, grid: np.ndarray, clues: np.ndarray, cell: Any) -> int:
    """Open a cell if it is hidden, and return how many safe cells that opened. Only a flood branches."""
    shown, clue = grid[cell], clues[cell]
    hidden = shown == HIDDEN
    if (shown ^ HIDDEN) | clue == 0:  # a hidden zero, in one test
        if bitboards.fits(arrays):
            return bitboards.flood(arrays, grid, clues, cell)
        return _flood(arrays.neighbours, grid, clues, cell)
    game.lost |= hidden & (clue == MINE)
    grid[cell] = shown + hidden * (min(clue, EXPLODED) - shown)
    return int(hidden & (clue != MINE))


@jit(_nrt=True)  # which it would else take from its caller
def _flood(neighbours: np.ndarray, grid: np.ndarray, clues: np.ndarray, zero: int) -> int:
    """Open a zero, the cells around it, and those around each zero among them. Returns how many opened."""
    queue = np.empty(len(grid) + 1, np.uint32)
    queue[0], grid[zero] = zero, 0
    head, tail, opened = 0, 1, 1
    while head < tail:
        for other in neighbours[queue[head]]:
            if grid[other] == HIDDEN or grid[other] == QUESTION:
                grid[other] = clues[other]
                opened += 1
                queue[tail] = other
                tail += clues[other] == 0
        head += 1
    return opened
