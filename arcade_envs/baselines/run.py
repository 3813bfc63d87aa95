"""A training run: its folder, its budget, and the loop that spends it."""

import dataclasses
import json
import math
import os
import pickle
from collections.abc import Mapping
from pathlib import Path
from time import monotonic, process_time
from typing import Any

import torch
from stable_baselines3.common.utils import get_device, set_random_seed
from torch.utils.tensorboard import SummaryWriter
from tqdm import tqdm

from arcade_envs._util import checks
from arcade_envs._util.files import check_writable, replacing
from arcade_envs.baselines.curves import draw_curves
from arcade_envs.baselines.playing import WEIGHTS_FILE, setup_for
from arcade_envs.baselines.recipe import Learner, make_recipe
from arcade_envs.baselines.records import Record, write_weights
from arcade_envs.bench import Agent, Report, bench
from arcade_envs.random import derive_seed
from arcade_envs.registry import ENV_IDS, find_id, game_spec

CHECKPOINT_SECONDS = 30
CURVE_POINTS = 100
_TRAINING, _EVALUATION = 1, 2  # hashed with the seed, so that the two share no game


def train(
    env: str,
    recipe: str = "ppo",
    *,
    minutes: float | None = None,
    steps: int | None = None,
    seed: int = 0,
    folder: str | os.PathLike[str] | None = None,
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
    if checks.whole_number("threads", threads, 1, 1024, also=(None,)):
        torch.set_num_threads(threads or 1)
    run = Run(find_id(env), recipe, checks.seed(seed), folder, env_kwargs or {}, tune or {})
    run.learn(_device(device), steps, seconds)
    if episodes != 0:
        print(run.evaluate(episodes), end="\n\n")
    return run


class Run:
    """A folder that holds one run."""

    def __init__(
        self,
        env_id: str,
        recipe: str,
        seed: int,
        folder: str | os.PathLike[str] | None,
        env_kwargs: Mapping[str, Any],
        tune: Mapping[str, Any],
    ) -> None:
        self.recipe = make_recipe(recipe, env_id, tune)
        self.setup = setup_for(self.recipe, env_id, env_kwargs)
        self.name = recipe.rpartition(":")[2]
        game = next(name for name in ENV_IDS if ENV_IDS[name] == env_id)
        self.folder = Path(folder or f"runs/{game}-{self.name}-seed{seed}").expanduser()
        self.weights, self.picture = self.folder / WEIGHTS_FILE, self.folder / "curve.png"
        self._record_file = self.folder / "run.json"
        rules = {key: self.setup.env_kwargs[key] for key in env_kwargs if key in self.setup.env_kwargs}
        self.record = Record(env_id, rules, recipe, dataclasses.asdict(self.recipe), seed, self.recipe.sees)
        if self._record_file.exists():
            self._continue(Record.loads(self._record_file.read_bytes(), self._record_file))

    def learn(self, device: torch.device, steps: int | None, seconds: float | None) -> None:
        record = self.record
        # Torch's own checks take a tenth of the time, on small networks.
        torch.distributions.Distribution.set_default_validate_args(False)
        set_random_seed(record.seed % 2**32)
        learner = self.recipe.learner(self.setup, device)
        self._restore(learner)
        learner.start(derive_seed(record.seed, _TRAINING, learner.steps))
        self.folder.mkdir(parents=True, exist_ok=True)
        check_writable(self.weights)
        print(f"{self.name} learns {record.env_id} on the {device.type.upper()}, and sees {record.sees}.")
        try:
            self._spend(learner, steps or self.recipe.default_steps(self.setup), seconds)
        except KeyboardInterrupt:
            self._save(learner)
            print(f"Stopped after {learner.steps:,} steps, and saved in {self.folder}.")
            print("The same command carries on from there.")
            raise
        self._save(learner)
        draw_curves({f"{self.name} on {record.env_id}": [record]}, self.picture)
        print(f"Trained for {record.steps:,} steps in {record.cpu_seconds / 60:.1f} CPU minutes.")
        print(f"The weights and {self.picture.name} are in {self.folder}.")

    def evaluate(
        self, episodes: int | None = None, env: str | None = None, name: str | None = None
    ) -> Report:
        """The saved weights beside random play, on fresh games of the run's own rules, or of `env`."""
        record = self.record
        return bench(
            env or record.env_id,
            [Agent(self.folder, name or self.name), "random"],
            episodes=episodes or (1000 if game_spec(record.env_id).metric == "win_rate" else 100),
            seed=derive_seed(record.seed, _EVALUATION),
            env_kwargs={key: value for key, value in record.env_kwargs.items() if key != "obs_type"},
        )

    def _spend(self, learner: Learner, steps: int, seconds: float | None) -> None:
        record = self.record
        start, cpu_start = monotonic() - record.seconds, process_time() - record.cpu_seconds

        def progress() -> float:
            return min(record.seconds / seconds if seconds else learner.steps / steps, 1)

        saved_at, point = record.seconds, math.floor(progress() * CURVE_POINTS)
        shape = "{percentage:3.0f}% {bar} {elapsed} spent, {remaining} left{postfix}"
        with (
            SummaryWriter(self.folder, purge_step=learner.steps + 1) as log,
            tqdm(total=1, initial=progress(), bar_format=shape, mininterval=1, smoothing=0.05) as bar,
        ):
            while progress() < 1:
                learner.update(progress())
                record.seconds, record.cpu_seconds = monotonic() - start, process_time() - cpu_start
                if point < (point := math.floor(progress() * CURVE_POINTS)):
                    for name, value in learner.figures().items():
                        log.add_scalar(name, value, learner.steps)
                        record.curves.setdefault(name, []).append([learner.steps, float(f"{value:.5g}")])
                    latest = [f"{name} {curve[-1][1]:.4g}" for name, curve in record.curves.items()]
                    bar.set_postfix_str(", ".join(latest[:2]), refresh=False)
                bar.update(progress() - bar.n)
                if record.seconds - saved_at >= CHECKPOINT_SECONDS:
                    self._save(learner)
                    saved_at = record.seconds

    def _save(self, learner: Learner) -> None:
        self.record.steps = learner.steps
        with (
            replacing(self._record_file) as record,
            replacing(self.folder / learner.checkpoint) as checkpoint,
        ):
            record.write_text(self.record.dumps())
            learner.save(checkpoint)
        write_weights(self.weights, learner.network, self.record)

    def _restore(self, learner: Learner) -> None:
        if not self._record_file.exists():
            for path in (self.weights, self.folder / learner.checkpoint):
                if path.exists():
                    raise FileExistsError(f"{path} would be overwritten. Choose another folder")
            return
        path = self.folder / learner.checkpoint
        try:
            learner.restore(path)
        except (ValueError, RuntimeError, KeyError, EOFError, OSError, pickle.UnpicklingError) as error:
            raise ValueError(
                f"{path} is missing, damaged or cut short. Put back a copy, or train in another folder"
            ) from error

    def _continue(self, earlier: Record) -> None:
        """Take over an earlier record's progress, if it is of this very run."""
        before, now = _identity(earlier), _identity(self.record)
        if changed := [key for key in before if before[key] != now.get(key)]:
            held = ", ".join(f"{key}={before[key]}" for key in changed[: 1 if "recipe" in changed else None])
            raise ValueError(f"{self.folder} holds a run with {held}. Choose another folder to start anew")
        kept = {key: getattr(earlier, key) for key in ("seconds", "cpu_seconds", "curves")}
        self.record = dataclasses.replace(self.record, **kept)


def _identity(record: Record) -> dict[str, Any]:
    fields = json.loads(record.dumps())  # in which a tuple equals a list
    return {key: fields[key] for key in ("recipe", "env_id", "env_kwargs", "seed")} | fields["settings"]


def _device(name: str) -> torch.device:
    try:
        device = get_device(name) if name == "auto" else torch.device(name)
        torch.zeros(1, device=device)
    except (RuntimeError, AssertionError) as error:
        raise ValueError(f"Torch cannot use the device {name!r}: {str(error).splitlines()[0]}") from None
    return device
