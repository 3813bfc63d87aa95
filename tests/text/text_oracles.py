"""Slow, plain answers about a position, from trying every way to lay mines. They use none of our code."""

import itertools
import re

HIDDEN = 9


def grid_in(prompt):
    """The grid as a model would read it, checking the row and column numbers on the way."""
    lines = prompt.splitlines()
    rows = [line for line in lines if re.match(r" *\d+ \|", line)]
    header = lines[lines.index(rows[0]) - 1]
    ends = [match.end() for match in re.finditer(r"\d+", header)]
    assert header.split() == [str(col) for col in range(len(ends))]
    assert [int(line.split("|")[0]) for line in rows] == list(range(len(rows)))
    return [
        [{"#": HIDDEN, "*": 12}.get(line[end - 1]) or int(line[end - 1]) for end in ends] for line in rows
    ]


def hidden_cells(grid):
    return {(row, col) for row, line in enumerate(grid) for col, code in enumerate(line) if code == HIDDEN}


def clues_of(grid):
    """Each number that touches hidden cells, with those cells."""
    hidden = hidden_cells(grid)
    clues = [
        (code, {cell for cell in hidden if max(abs(cell[0] - row), abs(cell[1] - col)) == 1})
        for row, line in enumerate(grid)
        for col, code in enumerate(line)
        if code != HIDDEN
    ]
    return [clue for clue in clues if clue[1]]


def layouts(clues, known_mines=frozenset()):
    """The cells around these clues, and every set of mines among them that fits."""
    decided, found = set(known_mines), [set(known_mines)]
    for number, cells in clues:
        new = cells - decided
        found = [
            mines | set(more)
            for mines in found
            if len(mines & cells) <= number
            for more in itertools.combinations(new, number - len(mines & cells))
        ]
        decided |= cells
    return decided, found


def risks(grid, mines):
    frontier, found = layouts(clues_of(grid))
    interior = hidden_cells(grid) - frontier
    whole = [
        part | set(rest)
        for part in found
        if len(part) <= mines
        for rest in itertools.combinations(interior, mines - len(part))
    ]
    return {cell: sum(cell in layout for layout in whole) / len(whole) for cell in hidden_cells(grid)}


def difficulty(grid):
    clues = clues_of(grid)
    for name, together in ("one_clue", 1), ("two_clues", 2), ("more_clues", len(clues)):
        known, before = set(), None
        while known != before:
            before = set(known)
            for some in itertools.combinations(clues, together):
                cells, found = layouts(some, known)
                if cells - set.union(*found):
                    return name
                known |= set.intersection(*found)
    return "mine_total"


def levels(grid):
    """The levels that the grid may have. Two clues that show a safe cell at once need no chain."""
    clues, needs = clues_of(grid), difficulty(grid)

    def shows_a_safe_cell(some, known=frozenset()):
        cells, found = layouts(some, known)
        return bool(cells - set.union(*found))

    if needs == "one_clue":
        full = [cells for number, cells in clues if number == len(cells)]
        return {1} if any(shows_a_safe_cell([clue], mines) for clue in clues for mines in full) else {3}
    if needs == "two_clues":
        return {2} if any(map(shows_a_safe_cell, itertools.combinations(clues, 2))) else {3}
    if needs == "mine_total":
        return {5}
    return {4} if any(map(shows_a_safe_cell, itertools.combinations(clues, 3))) else {4, 5}
