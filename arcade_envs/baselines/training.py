"""`train`: the loop that spends a run's budget, with its checkpoints and the points of its curve."""

import dataclasses
import random
from collections.abc import Mapping
from contextlib import ExitStack
from time import monotonic, process_time, time_ns

import numpy as np
import torch
from rich.console import Console
from rich.progress import Progress, TextColumn

from arcade_envs._util import checks
from arcade_envs._util.files import AnyPath
from arcade_envs.baselines.curves import draw_curves, log_figures
from arcade_envs.baselines.learner import Learner
from arcade_envs.baselines.run import TRAINING, Run
from arcade_envs.random import derive_seed
from arcade_envs.registry import find_id
from arcade_envs.suite import Problem
from arcade_envs.suite.evaluation import find_problem

CHECKPOINT_SECONDS = 30
MARKS, QUARTER, EVALUATION_SHARE = 20, 5, 0.1
"""The curve gets a point at each quarter, and at the other marks while points take this share of the time.

A problem gets only the quarters, so that all seeds have their points at the same steps.
"""


def train(
    env: str | None = None,
    recipe: str | None = None,
    *,
    problem: str | Problem | None = None,
    minutes: float | None = None,
    steps: int | None = None,
    seed: int = 0,
    folder: AnyPath | None = None,
    env_kwargs: Mapping[str, object] | None = None,
    tune: Mapping[str, object] | None = None,
    episodes: int | None = None,
    device: str = "auto",
    threads: int | None = None,
) -> Run:
    """Train until the run has had `minutes` or `steps` in all, then print how it does on `episodes` games.

    The arguments are those of `arcade-envs train`. The same call again carries on from the checkpoint.
    """
    if minutes is not None and steps is not None:
        raise ValueError("give minutes or steps, not both")
    if problem is None and env is None:
        raise ValueError("name a game or a problem to train on")
    games = find_id(str(env)) if problem is None else find_problem(problem)
    most = 10**15
    if isinstance(games, Problem):
        if env or env_kwargs or (minutes, episodes) != (None, None):
            raise ValueError(f"{games.name} fixes the game, its arguments and episodes, and counts in steps")
        most, steps, episodes = games.steps, games.steps if steps is None else steps, 0
    seconds = None if minutes is None else 60 * checks.real_number("minutes", minutes, 0.001, 10**7)
    steps = checks.whole_number("steps", steps, 1, most, also=(None,))
    episodes = checks.whole_number("episodes", episodes, 0, 10**8, also=(None,))
    threads = checks.whole_number("threads", threads, 1, 1024, also=(None,))
    run = Run(games, recipe, checks.seed(seed), folder, env_kwargs or {}, tune or {})
    hardware = _device(device)
    with run.opened(), ExitStack() as undo:
        undo.callback(torch.set_num_threads, usual := torch.get_num_threads())
        torch.set_num_threads(threads or run.recipe.threads or usual)
        Training(run, hardware).spend(steps or run.recipe.default_steps(run.setup), seconds)
        for tasks, rules in run.test_games().items() if episodes != 0 else ():
            print(f"On {tasks or 'fresh games'}:", run.evaluate(episodes, rules=rules), sep="\n", end="\n\n")
    return run


class Training:
    def __init__(self, run: Run, device: torch.device) -> None:
        record, setup = run.record, run.setup
        practice = {} if run.problem else run.recipe.practice(setup)
        _seed_libraries(record.seed)
        rules = setup.env_kwargs | practice
        self.learner = run.recipe.learner(dataclasses.replace(setup, env_kwargs=rules), device)
        run.restore(self.learner)
        _seed_libraries(seed := derive_seed(record.seed, TRAINING, self.learner.steps))
        self.learner.start(seed)
        self.run, self.console, title = run, Console(stderr=True), record.problem or record.env_id
        self.events = run.folder / f"events.out.tfevents.{time_ns()}"
        print(f"{run.name} learns {title} on the {device.type.upper()}, and sees {record.sees}.")
        if practice:
            print(f"It practises with {', '.join(f'{key}={value}' for key, value in practice.items())}.")
        if self.learner.steps:
            print(f"The run already has {self.learner.steps:,} steps, which count towards the budget.")

    def spend(self, steps: int, seconds: float | None) -> None:
        run, record = self.run, self.run.record
        try:
            self._update_within(steps, seconds)
        except KeyboardInterrupt:
            run.save(self.learner)
            print(f"Stopped after {record.steps:,} steps, and saved in {run.folder}.")
            print("The same command carries on from there.")
            raise
        draw_curves({f"{run.name} on {record.problem or record.env_id}": [record]}, run.picture)
        print(f"Trained for {record.steps:,} steps in {record.cpu_seconds / 60:.1f} CPU minutes.")
        print(f"The weights and {run.picture.name} are in {run.folder}.")
        if run.problem:
            (curve,) = record.curves.values()
            print(f"On the suite's scale it scores {round(run.problem.normalise(curve[-1][1]), 2) + 0:.2f}.")

    def _update_within(self, steps: int, seconds: float | None) -> None:
        """Update for as long as another update fits the budget. The curve's last point comes after that."""
        learner, record, console = self.learner, self.run.record, self.console
        start, cpu_start = monotonic() - record.seconds, process_time() - record.cpu_seconds
        if (exact := isinstance(learner, Learner)) and not seconds:
            learner.budget = steps

        def progress() -> float:
            return min(record.seconds / seconds if seconds else learner.steps / steps, 1)

        def fits(more_steps: int, more_seconds: float) -> bool:
            record.seconds, record.cpu_seconds = monotonic() - start, process_time() - cpu_start
            if seconds:
                return record.seconds + 2 * more_seconds < seconds
            return learner.steps + (1 if exact else max(more_steps, 1)) <= steps

        columns = *Progress.get_default_columns()[1:], TextColumn("{task.description}", markup=False)
        bar = Progress(*columns, console=console, refresh_per_second=2, disable=not console.is_terminal)
        with bar:
            task, saved_at = bar.add_task("", total=1), record.seconds
            mark = int(progress() * MARKS) if learner.steps else -1
            evaluating = point_seconds = 0.0
            while fits(*record.last_update):
                passed, mark = mark, int(progress() * MARKS)
                is_cheap = not record.problem and evaluating <= EVALUATION_SHARE * record.seconds
                is_due = mark // QUARTER > passed // QUARTER or (mark > passed and is_cheap)
                if is_due and fits(0, point_seconds):
                    began = monotonic()
                    bar.update(task, description=self._add_point())
                    evaluating += (point_seconds := monotonic() - began)
                    saved_at = record.seconds
                elif record.seconds - saved_at >= CHECKPOINT_SECONDS:
                    self.run.save(learner)
                    saved_at = record.seconds
                began, steps_before = monotonic(), learner.steps
                learner.update(progress())
                if not all(weights.isfinite().all() for weights in learner.network.parameters()):
                    raise ValueError("training diverged, so its last save stays. Try a lower learning_rate")
                record.last_update = learner.steps - steps_before, monotonic() - began
                bar.update(task, completed=progress())
            bar.update(task, completed=1, description=self._add_point())

    def _add_point(self) -> str:
        """Play the evaluation games, save the run and log its figures. Returns the results in words."""
        run, steps = self.run, self.learner.steps
        is_known = any(curve[-1][0] == steps for curve in run.record.curves.values())
        scores, signals = ({}, {}) if is_known else (run.scores(self.learner), self.learner.figures())
        for curves, figures in (run.record.curves, scores), (run.record.signals, signals):
            for name, value in figures.items():
                curves.setdefault(name, []).append([steps, float(f"{value:.6g}")])
        run.save(self.learner)
        words = ", ".join(f"{name} {round(value, 4):,.10g}" for name, value in scores.items())
        if scores:
            log_figures(self.events, steps, scores | {f"training/{name}": signals[name] for name in signals})
            if not self.console.is_terminal:  # a log has no bar
                self.console.out(f"After {steps:,} steps: {words}", highlight=False)
        return words


def _seed_libraries(seed: int) -> None:
    """A user's recipe may draw from any of them."""
    for set_seed in (random.seed, np.random.seed, torch.manual_seed):
        set_seed(seed % 2**32)


def _device(name: str) -> torch.device:
    if name == "auto":
        return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    try:
        torch.zeros(1, device=(device := torch.device(name))).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        raise ValueError(f"Torch cannot use the device {name!r}: {str(error).splitlines()[0]}") from None
    return device
