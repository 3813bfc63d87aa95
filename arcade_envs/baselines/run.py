"""A training run: its folder, its budget, and the loop that spends it."""

import dataclasses
import random
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from fnmatch import fnmatchcase
from pathlib import Path
from time import monotonic, process_time
from typing import Any

import numpy as np
import torch
from rich.console import Console
from rich.progress import Progress, TextColumn

from arcade_envs._util import checks
from arcade_envs._util.files import AnyPath, check_writable, replacing, reserved
from arcade_envs._util.words import printable
from arcade_envs.agent import Setup
from arcade_envs.baselines.curves import EventFile, draw_curves
from arcade_envs.baselines.learner import TorchLearner
from arcade_envs.baselines.recipe import Learner, make_recipe, packaged, plays_as
from arcade_envs.baselines.storage import OLD_CHECKPOINTS, old_checkpoint_in, read_old_checkpoint, serialised
from arcade_envs.bench import Agent, Report, bench, play_here
from arcade_envs.loading.conditions import TASK_SET, as_json, same_game, without
from arcade_envs.loading.records import FORMAT_VERSION, RECORD_FILE, WEIGHTS_FILE, Curves, Record, read_record
from arcade_envs.random import derive_seed
from arcade_envs.registry import ENV_IDS, find_id, game_spec, known_ids

CHECKPOINT_SECONDS = 30
MARKS, QUARTER, EVALUATION_SHARE = 20, 5, 0.1
"""The curve gets a point at each quarter, and at the other marks while points take this share of the time."""
CURVE_GAMES, CLOSING_GAMES = {"win_rate": 200, "score": 10}, {"win_rate": 1000, "score": 100}
LONGEST_GAME = 200_000
"""In steps, for the curve, so that rules without a time limit cannot hold a run up for ever."""
_TRAINING, _EVALUATION, _CURVE = 1, 2, 3  # hashed with the seed, so that the three share no game


def train(
    env: str,
    recipe: str = "ppo",
    *,
    minutes: float | None = None,
    steps: int | None = None,
    seed: int = 0,
    folder: AnyPath | None = None,
    env_kwargs: Mapping[str, Any] | None = None,
    tune: Mapping[str, Any] | None = None,
    episodes: int | None = None,
    device: str = "auto",
    threads: int | None = None,
) -> "Run":
    """Train until the run has had `minutes` or `steps` in all, then print how it does on `episodes` games.

    The arguments are those of `arcade-envs train`. The same call again carries on from the checkpoint.
    """
    if minutes is not None and steps is not None:
        raise ValueError("give minutes or steps, not both")
    seconds = None if minutes is None else 60 * checks.real_number("minutes", minutes, 0.001, 10**7)
    steps = checks.whole_number("steps", steps, 1, 10**15, also=(None,))
    episodes = checks.whole_number("episodes", episodes, 0, 10**8, also=(None,))
    threads = checks.whole_number("threads", threads, 1, 1024, also=(None,))
    run = Run(find_id(env), recipe, checks.seed(seed), folder, env_kwargs or {}, tune or {})
    hardware = _device(device)
    with run.opened():
        with _threads(threads or run.recipe.threads):
            run.learn(hardware, steps, seconds)
        for tasks, rules in run.test_games().items() if episodes != 0 else ():
            print(f"On {tasks or 'fresh games'}:", run.evaluate(episodes, rules=rules), sep="\n", end="\n\n")
    return run


class Run:
    """A folder that holds one run."""

    def __init__(
        self,
        env_id: str,
        recipe: str,
        seed: int,
        folder: AnyPath | None,
        env_kwargs: Mapping[str, Any],
        tune: Mapping[str, Any],
    ) -> None:
        self.recipe, self.name = make_recipe(recipe, env_id, tune), recipe.rpartition(":")[2]
        self.folder = Path(folder or f"runs/{known_ids()[env_id]}-{self.name}-seed{seed}").expanduser()
        self.weights, self.picture = self.folder / WEIGHTS_FILE, self.folder / "curve.png"
        settings, base = dataclasses.asdict(self.recipe), plays_as(self.recipe, env_id)
        self.record = Record(env_id, dict(env_kwargs), recipe, settings, seed, self.recipe.sees)
        self.record.plays_as = None if recipe in packaged(env_id) else base
        self._check_arguments()
        self.record.env_kwargs = {key: self.setup.env_kwargs[key] for key in env_kwargs}

    @property
    def setup(self) -> Setup:
        given = dict(self.record.env_kwargs)
        if self.recipe.obs_type:
            given["obs_type"] = self.recipe.obs_type
        setup = Setup.of(self.record.env_id, **given)
        if "max_episode_steps" in given:  # the batch's argument, and not the game's
            setup.env_kwargs["max_episode_steps"] = given["max_episode_steps"]
        return setup

    @contextmanager
    def opened(self) -> Iterator[None]:
        """Keep every other run out of the folder, and take over the progress that it holds."""
        with reserved(self.folder):
            if (self.folder / RECORD_FILE).exists():
                self._continue(read_record(self.folder))
            else:
                self._check_unused(WEIGHTS_FILE, self.picture.name, TorchLearner.checkpoint, *OLD_CHECKPOINTS)
            check_writable(self.weights)
            yield

    def learn(self, device: torch.device, steps: int | None, seconds: float | None) -> None:
        record, setup = self.record, self.setup
        _seed_libraries(record.seed)
        learner = self.recipe.learner(setup, device)
        self._restore(learner)
        _seed_libraries(seed := derive_seed(record.seed, _TRAINING, learner.steps))
        learner.start(seed)
        print(f"{self.name} learns {record.env_id} on the {device.type.upper()}, and sees {record.sees}.")
        self._events = EventFile(self.folder)
        try:
            self._spend(learner, steps or self.recipe.default_steps(setup), seconds)
        except KeyboardInterrupt:
            self._save(learner)
            print(f"Stopped after {learner.steps:,} steps, and saved in {self.folder}.")
            print("The same command carries on from there.")
            raise
        draw_curves({f"{self.name} on {record.env_id}": [record]}, self.picture)
        real = f" ({record.game_steps:,} steps of the games)" if record.game_steps else ""
        print(f"Trained for {record.steps:,} steps{real} in {record.cpu_seconds / 60:.1f} CPU minutes.")
        print(f"The weights and {self.picture.name} are in {self.folder}.")

    def test_games(self) -> dict[str, dict[str, Any]]:
        """The rules of the evaluation games. A run on a set of tasks has two kinds, each with its name."""
        rules = without(self.record.env_kwargs, ["obs_type"])
        unseen = without(rules, TASK_SET)
        return (
            {"its training tasks": rules, "unseen tasks": unseen} if rules.get("num_tasks") else {"": unseen}
        )

    def evaluate(
        self,
        episodes: int | None = None,
        env: str | None = None,
        name: str | None = None,
        rules: Mapping[str, Any] | None = None,
    ) -> Report:
        """The saved weights beside random play, by default under the run's own rules on unseen tasks."""
        record = self.record
        is_packaged = record.plays_as or record.recipe in packaged(record.env_id)
        agent = self.weights if is_packaged else f"{self.weights}@{record.recipe}"
        return bench(
            env or record.env_id,
            [Agent(agent, name or self.name), "random"],
            episodes=episodes or CLOSING_GAMES[game_spec(record.env_id).metric],
            seed=derive_seed(record.seed, _EVALUATION),
            env_kwargs=[*self.test_games().values()][-1] if rules is None else rules,
        )

    def _spend(self, learner: Learner, steps: int, seconds: float | None) -> None:
        """Update for as long as another update fits the budget. The curve's last point comes after that."""
        record = self.record
        start, cpu_start = monotonic() - record.seconds, process_time() - record.cpu_seconds
        if (exact := isinstance(learner, TorchLearner)) and not seconds:
            learner.budget = steps

        def progress() -> float:
            return min(record.seconds / seconds if seconds else learner.steps / steps, 1)

        def fits(more_steps: int, more_seconds: float) -> bool:
            record.seconds, record.cpu_seconds = monotonic() - start, process_time() - cpu_start
            if seconds:
                return record.seconds + 2 * more_seconds < seconds
            return learner.steps + (1 if exact else max(more_steps, 1)) <= steps

        console = Console(stderr=True)
        columns = *Progress.get_default_columns()[1:], TextColumn("{task.description}", markup=False)
        with Progress(
            *columns, console=console, refresh_per_second=2, disable=not console.is_terminal
        ) as bar:
            task, mark, saved_at = bar.add_task("", total=1), -1, record.seconds
            evaluating = point_seconds = 0.0
            while fits(*record.last_update):
                passed, mark = mark, int(progress() * MARKS)
                is_cheap = evaluating <= EVALUATION_SHARE * record.seconds
                is_due = mark // QUARTER > passed // QUARTER or (mark > passed and is_cheap)
                if is_due and fits(0, point_seconds):
                    began = monotonic()
                    bar.update(task, description=self._add_point(learner, console))
                    evaluating += (point_seconds := monotonic() - began)
                    saved_at = record.seconds
                elif record.seconds - saved_at >= CHECKPOINT_SECONDS:
                    self._save(learner)
                    saved_at = record.seconds
                began, steps_before = monotonic(), learner.steps
                learner.update(progress())
                record.last_update = learner.steps - steps_before, monotonic() - began
                bar.update(task, completed=progress())
            bar.update(task, completed=1, description=self._add_point(learner, console))

    def _add_point(self, learner: Learner, console: Console) -> str:
        """Play the evaluation games, save the run and log its figures. Returns the results in words."""
        record, metric = self.record, game_spec(self.record.env_id).metric
        if any(curve[-1][0] == learner.steps for curve in record.curves.values()):
            self._save(learner)
            return ""
        results, seed = {}, derive_seed(record.seed, _CURVE)
        tensors = {name: tensor.cpu() for name, tensor in learner.network.state_dict().items()}
        for tasks, rules in self.test_games().items():
            with torch.random.fork_rng(devices=[]):  # so that the number of points cannot change the run
                policy = self.recipe.player(self.setup, tensors)
                rules = {"max_episode_steps": LONGEST_GAME} | rules
                scores = play_here(policy, record.env_id, rules, CURVE_GAMES[metric], seed)
            results[metric.replace("_", " ") + f": {tasks}" * bool(tasks)] = float(scores.mean())
        signals = learner.figures()
        _extend(record.curves, learner.steps, results)
        _extend(record.signals, learner.steps, signals)
        self._save(learner)
        self._events.add(learner.steps, results | {f"training/{name}": signals[name] for name in signals})
        words = ", ".join(f"{name} {value:,.10g}" for name, value in results.items())
        if not console.is_terminal:  # a log has no bar
            console.out(f"After {learner.steps:,} steps: {words}", highlight=False)
        return words

    def _save(self, learner: Learner) -> None:
        """All three files are written before any takes its place, so a full disk keeps the last save."""
        record = self.record
        record.steps, record.version = learner.steps, FORMAT_VERSION
        if record.game_steps is not None:
            record.game_steps = getattr(learner, "game_steps", None)
        text = record.dumps()
        with replacing(self.folder / RECORD_FILE) as draft:
            draft.write_text(text)
            with replacing(self.weights) as weights:
                weights.write_bytes(serialised(learner.network.state_dict(), run=text))
                with replacing(self.folder / learner.checkpoint) as checkpoint:
                    learner.save(checkpoint)

    def _restore(self, learner: Learner) -> None:
        if not (self.folder / RECORD_FILE).exists():
            return self._check_unused(learner.checkpoint)
        path, old = self.folder / learner.checkpoint, old_checkpoint_in(self.folder)
        try:
            if old and self.record.version < FORMAT_VERSION and isinstance(learner, TorchLearner):
                saved = read_old_checkpoint(path := old)
                learner.take_over(saved._replace(network=self.recipe.upgraded(saved.network)))
            else:
                learner.restore(path)
        except Exception as error:  # a damaged file can raise almost anything
            raise ValueError(
                f"{path} is missing, damaged or cut short. Put back a copy, or train in another folder"
            ) from error

    def _check_arguments(self) -> None:
        """Refuse any that training would not honour."""
        given, honoured = self.record.env_kwargs, self.setup.env_kwargs
        for key, value in given.items():
            if key == "obs_type" and value != honoured[key]:
                raise ValueError(f"{self.name} sees obs_type={honoured[key]!r}, not {value!r}")
            if key == "frame_stack" and value != 1:
                raise ValueError("a recipe stacks its own frames, so leave frame_stack at 1")
            if key not in honoured or self._decides(key):
                raise ValueError(
                    f"{self.name} decides {key} itself in training, so leave it out. "
                    "`bench` and `watch` take it, to play the trained run under other rules"
                )

    def _decides(self, key: str) -> bool:
        return key != "obs_type" and any(fnmatchcase(key, pattern) for pattern in self.recipe.decides)

    def _check_unused(self, *names: str) -> None:
        for path in (self.folder / name for name in names):
            if path.exists():
                raise FileExistsError(
                    f"{path} is from another run, with no {RECORD_FILE}. Choose another folder"
                )

    def _continue(self, earlier: Record) -> None:
        """Take over an earlier record, with its version of the id, if it is of this very run."""
        record, known = self.record, packaged(self.record.env_id)
        # Format version 2 also recorded the arguments that training replaced.
        rules = without(earlier.env_kwargs, filter(self._decides, earlier.env_kwargs))
        before = {"env_kwargs": rules, "seed": earlier.seed} | earlier.settings
        now = as_json({"env_kwargs": record.env_kwargs, "seed": record.seed} | record.settings)
        changed = {key: value for key, value in before.items() if value != now.get(key)}
        is_short_name = record.env_id in ENV_IDS.values()  # which may have meant an older version then
        if earlier.env_id != record.env_id and not (
            is_short_name and same_game(earlier.env_id, record.env_id)
        ):
            changed = {"env_id": earlier.env_id}
        elif known.get(earlier.recipe, earlier.recipe) != known.get(record.recipe, record.recipe):
            changed = {"recipe": earlier.recipe}
        if changed:
            held = printable(", ".join(f"{key}={value}" for key, value in changed.items()))
            raise ValueError(f"{self.folder} holds a run with {held}. Choose another folder to start anew")
        ours = {key: getattr(record, key) for key in ("env_kwargs", "recipe", "settings", "sees", "plays_as")}
        self.record = dataclasses.replace(earlier, **ours)


def _extend(curves: Curves, step: int, figures: Mapping[str, float]) -> None:
    for name, value in figures.items():
        curves.setdefault(name, []).append([step, float(f"{value:.6g}")])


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


@contextmanager
def _threads(count: int | None) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count or before)
    try:
        yield
    finally:
        torch.set_num_threads(before)
