"""Grades, against every layout and the whole game tree."""

import numpy as np
import pytest
from solver_oracles import lattice, layouts, parse, positions_of_a_game, random_board, wins_by_move

from arcade_envs.minesweeper import best_move, mine_probabilities
from arcade_envs.minesweeper.analysis.grading import MISTAKES, Assessment
from arcade_envs.minesweeper.codes import HIDDEN
from arcade_envs.minesweeper.solver import have_safe_cells


def positions(rows, cols, mines, games):
    rng = np.random.default_rng(0)
    for _ in range(games):
        yield from positions_of_a_game(random_board(rng, rows, cols, mines), mine_probabilities)


def test_a_guess_is_poor_if_it_both_survives_and_wins_clearly_less_often_than_the_solvers():
    kinds, excused = set(), 0
    for grid in positions(3, 4, 4, games=40):
        if (grid == HIDDEN).sum() > 9:
            continue
        position, risks, wins = Assessment(grid, 4), layouts(grid, 4).mean(axis=0), wins_by_move(grid, 4)
        best = best_move(grid, 4)
        for cell in wins:
            grade, riskier = position.grade(cell), 1 - risks[cell] < 0.899 * (1 - risks[best])
            if risks[best] == 0:
                assert grade.kind == ("needless" if risks[cell] else "safe")
            else:
                assert grade.kind == ("poor" if riskier and wins[cell] < 0.899 * wins[best] else "forced")
            assert (grade.better is not None) == (grade.kind in MISTAKES)
            if grade.better:
                assert grade.better_risk == pytest.approx(risks[grade.better]) == risks[best]
            kinds.add(grade.kind)
            excused += riskier and grade.kind == "forced"
    assert kinds == {"safe", "needless", "poor", "forced"}
    assert excused


def test_a_guess_of_the_solver_is_never_poor_though_it_may_be_far_from_the_safest():
    grids, extra_risks = np.array(list(positions(16, 30, 99, games=6))), []
    for grid, has_safe_cell in zip(grids, have_safe_cells(grids, 99), strict=True):
        grade = Assessment(grid, 99).grade(best_move(grid, 99))
        assert grade.kind == ("safe" if has_safe_cell else "forced")
        extra_risks.append(grade.risk - grade.least_risk)
    assert max(extra_risks) > 0.2


def test_a_risky_guess_early_in_a_game_is_poor():
    grid = np.pad([[2]], (0, 8), constant_values=HIDDEN)
    grade = Assessment(grid, 10).grade((1, 1))
    assert (grade.kind, grade.better) == ("poor", best_move(grid, 10))
    assert (grade.risk, grade.better_risk) == pytest.approx((2 / 3, 8 / 77))


def test_the_first_click_is_safe_only_where_the_rule_says_so():
    kinds = [Assessment(parse("HHH"), 1, rule).grade((0, 1)).kind for rule in ("safe", "zero", "any")]
    assert kinds == ["safe", "safe", "forced"]


def test_a_tangle_has_no_risks_but_keeps_its_easy_proofs():
    position = Assessment(*lattice(20, (2, 2), density=0.4))
    assert position.chances is None
    assert position.grade((0, 0)) == ("tangled", None, None, None, None)
    position = Assessment(*lattice(41, (2, 2), density=0.25))
    assert position.chances is None and position.has_safe_cell and position.is_safe(position.best)
