"""An entrant that fails loses that episode, and nothing else. One that always fails is given up."""

import contextlib
import os
import sys
import time
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

from arcade_envs.bench import Agent, Program, Solver, bench, load_report
from arcade_envs.cli import main

SMALL = {"rows": 4, "cols": 4, "mines": 2}


def run(entrants, episodes, **arguments):
    return bench("minesweeper", entrants, episodes=episodes, env_kwargs=SMALL, workers=1, **arguments).results


def agent_with(mishaps):
    """It has a memory, so that it plays differently if an episode is replayed on a used policy."""

    def load(setup):
        moves = {}

        def policy(grids, episodes):
            actions = []
            for grid, episode in zip(grids, episodes.tolist(), strict=True):
                moves[episode] = moves.get(episode, 0) + 1
                hidden = np.flatnonzero(grid == 9)
                answer = mishaps[episode]() if episode in mishaps else None
                actions.append(hidden[5 * moves[episode] % len(hidden)] if answer is None else answer)
            return actions

        policy.obs_type = "grid"
        return policy

    return Agent(load)


def test_a_failure_in_a_batch_costs_only_its_own_episode():
    mishaps = {1: lambda: 1 / 0, 4: lambda: 99, 6: lambda: 0.5, 9: sys.exit}
    sound, faulty = run([agent_with({}), agent_with(mishaps)], 40)
    others = [episode for episode in range(40) if episode not in mishaps]
    for name in ("score", "moves", "outcome"):
        assert np.array_equal(faulty.per_episode[name][others], sound.per_episode[name][others])
    assert faulty.per_episode["outcome"][[1, 4, 6, 9]].tolist() == [
        "crashed",
        "nonsense",
        "nonsense",
        "crashed",
    ]
    assert not faulty.per_episode["score"][list(mishaps)].any()
    assert faulty.failures[1].startswith("ZeroDivisionError: division by zero (")
    assert "from 0 to 15" in faulty.failures[4]


def test_a_stall_and_a_hard_crash_end_only_their_process():
    mishaps = {1: lambda: time.sleep(600), 2: lambda: os._exit(3)}
    (result,) = run(agent_with(mishaps), 4, time_limit=1.5, batch_size=1)
    assert result.failures == {1: "no move within 1.5 s", 2: "the worker process exited with status 3"}
    assert result.outcomes["stalled"] == result.outcomes["crashed"] == 1


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
def test_a_worker_that_is_killed_once_costs_nothing():
    def die_once():
        if not Path("died").exists():
            Path("died").touch()
            os.kill(os.getpid(), 9)

    sound, killed = run([agent_with({}), agent_with({3: die_once})], 6, batch_size=1)
    assert Path("died").exists()
    assert not killed.failures
    assert np.array_equal(killed.per_episode["moves"], sound.per_episode["moves"])


def test_loading_and_compiling_are_off_the_clock_and_a_first_move_gets_more_time(write):
    write("heavy.py", "import time; time.sleep(1.5)")
    write(
        "slow_start.py",
        """
        import time
        import numba.extending

        time.sleep(1.5)

        def zero(): ...

        @numba.extending.overload(zero)
        def compile_slowly():
            time.sleep(1.5)
            return lambda: 0

        compiled = numba.njit(lambda: zero())

        def choose(grid, mines):
            import heavy
            if (grid != 9).any():
                compiled()
            return divmod(grid.ravel().tolist().index(9), 4)
        """,
    )
    (result,) = run(Solver("slow_start.py:choose"), 3, time_limit=1)
    assert result.per_episode["moves"].max() > 1
    assert not result.failures


def test_nonsense_and_crashes_of_solvers_and_programs_show_their_cause():
    def program(source):
        return Program([sys.executable, "-Suc", source])

    expected = [
        (Solver(lambda grid, mines: None), "expected two whole numbers (row, col), not None"),
        (Solver(lambda grid, mines: (0.0, 1)), "not (0.0, 1)"),
        (Solver(lambda grid, mines: (-1, 0)), "(-1, 0) is off the 4 x 4 board"),
        (Solver(lambda grid, mines: (1, 1)), "(1, 1) is already open"),
        (program("print('hello'); input()"), "expected 'ROW COL', not 'hello'"),
        (program("while True: print(end='7' * 5000)"), "expected 'ROW COL', not '777"),
        (program("raise SystemExit('out of ideas')"), "ended with status 1: out of ideas"),
    ]
    for result, (_, cause) in zip(run([entrant for entrant, _ in expected], 2), expected, strict=True):
        assert result.mean == 0
        assert [cause in text for text in result.failures.values()] == [True, True]


def test_a_silent_program_is_ended(capfd):
    psutil = pytest.importorskip("psutil")
    source = "import os, time; open('pid', 'w').write(str(os.getpid())); time.sleep(600)"
    (result,) = run(Program([sys.executable, "-Sc", source]), 1, time_limit=1)
    assert result.failures == {0: "no move within 1 s; does the program flush each answer?"}
    assert "is silent so far" in capfd.readouterr().err
    pid, deadline = int(Path("pid").read_text()), time.monotonic() + 60
    with contextlib.suppress(psutil.NoSuchProcess):
        while psutil.Process(pid).status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < deadline
            time.sleep(0.05)


@pytest.mark.parametrize("workers", ["1", "2"])
def test_a_broken_entrant_is_shown_at_once_and_given_up(workers, write, capsys):
    write(
        "typo.py",
        """
        def load(setup):
            with open("loads.log", "a") as log:
                log.write("x")
            policy = lambda grids, episodes: gridz
            policy.obs_type = "grid"
            return policy

        def choose(grid, mines):
            return gird
        """,
    )
    entrants = ["--agent", "typo.py:load", "--solver", "typo.py:choose", "--agent", "random"]
    outputs = ["--json", "out.json", "--csv", "out.csv", "--workers", workers]
    assert main(["bench", "minesweeper", *entrants, *outputs]) == 1
    table, errors = capsys.readouterr()
    assert errors.count("NameError: name 'gridz' is not defined (typo.py, line 5)") == 1
    assert errors.index("gridz") < errors.index("Giving up on typo.py:load")
    assert "typo.py:choose was given up after failing in its first 6 episodes" in table
    assert len(Path("loads.log").read_text()) < 30

    report = load_report("out.json")
    for broken in report.results[:2]:
        assert np.isnan(broken.mean)
        assert (broken.outcomes["crashed"], broken.outcomes["unplayed"]) == (6, 994)
    assert report.results[2].outcomes["lost"] + report.results[2].outcomes["won"] == 1000
    assert report.differences == []
    assert len(Path("out.csv").read_text().splitlines()) == 1 + 6 + 6 + 1000
    if find_spec("matplotlib"):
        report.write_plot("out.png")


def test_one_finished_episode_among_the_first_keeps_an_entrant_in():
    (result,) = run(agent_with(dict.fromkeys({*range(12)} - {5}, lambda: 99)), 14)
    assert sorted({*range(14)} - result.failures.keys()) == [5, 12, 13]
    assert not result.given_up
