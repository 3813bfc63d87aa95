"""`arcade-envs solve`: the mine probabilities and the best move of a position."""

import argparse
from pathlib import Path

import numpy as np

from arcade_envs._util.files import check_writable, replacing
from arcade_envs.minesweeper import best_move, mine_probabilities, read_position
from arcade_envs.minesweeper.codes import EXPLODED, FIRST_CLICKS, HIDDEN

_PICTURES = (".png", ".jpg", ".jpeg", ".bmp")
_CELL_WIDTH = 4


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="a .mine, a .board or an ansi picture")
    parser.add_argument("--mines", type=int, metavar="N", help="the total, for a file that gives none")
    parser.add_argument(
        "--draw", type=Path, metavar="PICTURE", help="also draw it, into a .png, .jpg or .bmp"
    )
    parser.add_argument(
        "--first-click",
        choices=FIRST_CLICKS,
        default="safe",
        help="the rule, which matters only while no cell is open (%(default)s)",
    )


def run(arguments: argparse.Namespace) -> None:
    if arguments.draw:
        if arguments.draw.suffix.lower() not in _PICTURES:
            raise ValueError(
                f"the name of a picture must end in {', '.join(_PICTURES)}, unlike {arguments.draw}"
            )
        check_writable(arguments.draw)
    grid, mines = read_position(arguments.file, arguments.mines)
    try:
        chances = mine_probabilities(grid, mines)
        hidden, lost = grid >= HIDDEN, (grid == EXPLODED).any()
        best = None if lost or hidden.sum() <= mines else best_move(grid, mines, arguments.first_click)
    except ValueError as error:
        raise ValueError(f"{arguments.file}: {error}") from None

    counts = zip((*grid.shape, mines), ("row", "column", "mine"), strict=True)
    size = ", ".join(f"{count:,} {noun}{'s' * (count != 1)}" for count, noun in counts)
    print(f"{size}. Rows and columns count from 0.")
    print(
        "Hidden cells show their chance of a mine: 'safe', a percentage or '*'. Open cells show a number.\n"
    )
    print(_chart(grid, chances, best))
    print(f"\nCertainly safe: {(chances[hidden] == 0).sum()}. Certain mines: {(chances == 1).sum()}.")
    promised_safe = bool(hidden.all()) and arguments.first_click != "any"
    print("The game is lost: a mine has exploded." if lost else _advice(best, chances, promised_safe))
    if arguments.draw:
        _draw(arguments.draw, grid, mines, chances, best)


def _chart(grid: np.ndarray, chances: np.ndarray, best: tuple[int, int] | None) -> str:
    lines = [" " * _CELL_WIDTH + "  " + "".join(f"{col:>{_CELL_WIDTH}} " for col in range(grid.shape[1]))]
    lines.append(" " * _CELL_WIDTH + " +" + "-" * (_CELL_WIDTH + 1) * grid.shape[1])
    for row, (codes, odds) in enumerate(zip(grid.tolist(), chances.tolist(), strict=True)):
        cells = (
            f"{_cell(code, chance):>{_CELL_WIDTH}}{'<' if (row, col) == best else ' '}"
            for col, (code, chance) in enumerate(zip(codes, odds, strict=True))
        )
        lines.append(f"{row:>{_CELL_WIDTH}} |{''.join(cells)}")
    return "\n".join(line.rstrip() for line in lines)


def _cell(code: int, chance: float) -> str:
    if code < HIDDEN:
        return str(code or ".")
    if chance in (0, 1):
        return "*" if chance else "safe"
    return f"{min(max(round(100 * chance), 1), 99)}%"  # rounding must not make a cell look certain


def _advice(best: tuple[int, int] | None, chances: np.ndarray, promised_safe: bool) -> str:
    if best is None:
        return "The game is won: every hidden cell is a mine."
    if promised_safe:
        risk = "safe as the first click"
    else:
        risk = f"a {100 * chances[best]:.4g}% chance of a mine" if chances[best] else "certainly safe"
    return f"Best move: row {best[0]}, column {best[1]} ({risk})"


def _draw(
    path: Path, grid: np.ndarray, mines: int, chances: np.ndarray, best: tuple[int, int] | None
) -> None:
    import pygame

    from arcade_envs.minesweeper.ui.viewer import draw_position

    frame = draw_position(grid, mines, chances, best)
    with replacing(path) as draft:
        pygame.image.save(pygame.surfarray.make_surface(frame.swapaxes(0, 1)), draft)
