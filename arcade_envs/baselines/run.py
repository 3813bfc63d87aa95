"""A training run: its record, its folder, and the games that score it."""

import dataclasses
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from fnmatch import fnmatchcase
from pathlib import Path

import torch

from arcade_envs._util.files import AnyPath, check_writable, replacing, reserved
from arcade_envs._util.words import printable
from arcade_envs.agent import Setup
from arcade_envs.baselines.learner import Learner, serialised
from arcade_envs.baselines.recipe import make_recipe, plays_as
from arcade_envs.bench import Agent, Report, bench, play_here
from arcade_envs.loading.conditions import TASK_SET, Arguments, as_json, packaged, recipes, same_game, without
from arcade_envs.loading.records import FORMAT_VERSION, RECORD_FILE, WEIGHTS_FILE, Record, read_record
from arcade_envs.random import derive_seed
from arcade_envs.registry import ENV_IDS, game_spec, known_ids
from arcade_envs.suite import Problem, evaluate
from arcade_envs.suite.curves import Curve
from arcade_envs.suite.evaluation import check_sight
from arcade_envs.upgrades.runs import OLD_CHECKPOINTS, old_checkpoint, read_old_checkpoint, upgraded_weights

CURVE_GAMES, CLOSING_GAMES = {"win_rate": 200, "score": 10}, {"win_rate": 1000, "score": 100}
LONGEST_GAME = 200_000
"""In steps, for the curve, so that rules without a time limit cannot hold a run up for ever."""
TRAINING, _EVALUATION, _CURVE = 1, 2, 3  # hashed with the seed, so that the three share no game
_REMEDY = "Put back a copy of the whole folder, or train in another"


class Run:
    """A folder that holds one run, on an id with some arguments or on a problem of the suite."""

    def __init__(
        self,
        games: str | Problem,
        recipe: str | None,
        seed: int,
        folder: AnyPath | None,
        env_kwargs: Mapping[str, object],
        tune: Mapping[str, object],
    ) -> None:
        self.problem = problem = None if isinstance(games, str) else games
        env_id = games if isinstance(games, str) else games.env_id
        suited = f"ppo-{problem.train_kwargs.get('obs_type')}" if problem else "ppo"  # such as ppo-pixels
        usual = suited if suited in recipes(env_id) else "ppo"
        recipe = recipe or usual
        self.recipe, self.name = make_recipe(recipe, env_id, tune), recipe.rpartition(":")[2]
        settings, kind = dataclasses.asdict(self.recipe), type(self.recipe)
        self._defaults = defaults = {key: getattr(kind, key) for key in settings if hasattr(kind, key)}
        for field in dataclasses.fields(kind):
            if isinstance(own := defaults.get(field.name), int | float) and own != field.default:
                raise ValueError(f"{self.name}.{field.name} counts only with a type, in a @dataclass")
        tuned = [f"{k}={settings[k]}" for k in sorted(tune) if settings[k] != defaults.get(k)]
        self.method = "PPO" if recipe == usual and not tuned else f"{self.name} {', '.join(tuned)}".strip()
        title = f"suite-{problem.name}" if problem else known_ids()[env_id]  # `expert` names both
        self.folder = Path(folder or f"runs/{title}-{self.name}-seed{seed}").expanduser()
        self.weights, self.picture = self.folder / WEIGHTS_FILE, self.folder / "curve.png"
        given = self._arguments_of(problem, seed) if problem else dict(env_kwargs)
        self.record = Record(env_id, given, recipe, settings, seed, self.recipe.sees)
        self.record.problem = problem.name if problem else None
        self.record.plays_as = None if recipe in packaged(env_id) else plays_as(self.recipe, env_id)
        self.record.env_kwargs = self._checked_arguments()

    @property
    def setup(self) -> Setup:
        given = dict(self.record.env_kwargs)
        if self.recipe.obs_type:
            given["obs_type"] = self.recipe.obs_type
        if self.recipe.frame_stack > 1:
            given["frame_stack"] = self.recipe.frame_stack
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
            check_writable(self.weights)
            yield

    def restore(self, learner: Learner) -> None:
        """Give the learner what the folder holds of it."""
        record, path, old = self.record, self.folder / learner.checkpoint, old_checkpoint(self.folder)
        if not (self.folder / RECORD_FILE).exists():
            for name in WEIGHTS_FILE, self.picture.name, learner.checkpoint, *OLD_CHECKPOINTS:
                if (other := self.folder / name).exists():
                    raise FileExistsError(f"{other} is from another run. Choose another folder")
            # It comes first, so that a kill in the first save is harmless.
            with replacing(self.folder / RECORD_FILE) as draft:
                draft.write_text(record.dumps())
        try:
            if old and not path.exists() and isinstance(learner, Learner):
                network, state, numbers = read_old_checkpoint(path := old)
                learner.take_over(upgraded_weights(record.version, record.recipe, network), state, numbers)
            elif record.steps or path.exists():
                learner.restore(path)
        except Exception as error:  # a damaged file can raise almost anything
            raise ValueError(f"{path} is missing, damaged or cut short. {_REMEDY}") from error
        if learner.steps < record.steps:  # a kill can only leave the checkpoint ahead
            raise ValueError(f"{path} is older than the run, or of another. {_REMEDY}")

    def save(self, learner: Learner) -> None:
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

    def scores(self, learner: Learner) -> dict[str, float]:
        """The next point of each curve. A problem's is stored for `compare` too."""
        record, metric = self.record, game_spec(self.record.env_id).metric
        name, scores = metric.replace("_", " "), {}
        tensors = {key: tensor.cpu() for key, tensor in learner.network.state_dict().items()}
        with torch.random.fork_rng(devices=[]):  # so that the number of points cannot change the run
            policy = self.recipe.player(self.setup, tensors)
            if self.problem:
                point: Arguments = {"method": self.method, "seed": record.seed, "steps": learner.steps}
                return {name: evaluate(self.problem, policy, folder=self.folder, **point)}
            for tasks, rules in self.test_games().items():
                rules, seed = {"max_episode_steps": LONGEST_GAME} | rules, derive_seed(record.seed, _CURVE)
                results = play_here(policy, record.env_id, rules, CURVE_GAMES[metric], seed)
                scores[f"{name}: {tasks}" if tasks else name] = float(results.mean())
        return scores

    def test_games(self) -> dict[str, Arguments]:
        """The rules of the evaluation games. A run on a set of tasks has two kinds, each with its name."""
        rules = without(self.record.env_kwargs, ["obs_type"])
        if rules.get("num_tasks"):
            return {"its training tasks": rules, "unseen tasks": without(rules, TASK_SET)}
        return {"": without(rules, TASK_SET)}

    def evaluate(self, episodes: int | None = None, *, rules: Arguments | None = None) -> Report:
        """The saved weights beside random play, by default under the run's own rules on unseen tasks."""
        record = self.record
        is_packaged = record.plays_as or record.recipe in packaged(record.env_id)
        agent = self.weights if is_packaged else f"{self.weights}@{record.recipe}"
        return bench(
            record.env_id,
            [Agent(agent, self.name), "random"],
            episodes=episodes or CLOSING_GAMES[game_spec(record.env_id).metric],
            seed=derive_seed(record.seed, _EVALUATION),
            env_kwargs=[*self.test_games().values()][-1] if rules is None else rules,
        )

    def _arguments_of(self, problem: Problem, seed: int) -> Arguments:
        """The problem's, less those with which the recipe chooses its view of what the problem shows."""
        if self.recipe.taught:
            raise ValueError(f"{self.name} is taught, but {problem.name} allows only what `step` returns")
        Curve.in_folder(self.folder, problem, self.method, seed)  # which refuses a changed definition
        shown = Setup.of(problem.env_id, **problem.train_kwargs).env_kwargs
        check_sight(problem, shown["obs_type"], self.recipe.obs_type or shown["obs_type"])
        return without(problem.train_kwargs, ["frame_stack", *(["obs_type"] if self.recipe.obs_type else [])])

    def _checked_arguments(self) -> Arguments:
        """In the game's own form. Any that training would not honour is refused."""
        given, honoured = self.record.env_kwargs, self.setup.env_kwargs
        for key, value in given.items():
            if key in ("obs_type", "frame_stack") and value != (seen := getattr(self.recipe, key) or value):
                raise ValueError(f"{self.name} sees {key}={seen!r}, not {value!r}")
            if key not in honoured or self._decides(key):
                raise ValueError(
                    f"{self.name} decides {key} itself in training, so leave it out. "
                    "`bench` and `watch` take it, to play the trained run under other rules"
                )
        return {key: honoured[key] for key in given}

    def _decides(self, key: str) -> bool:
        return key != "obs_type" and any(fnmatchcase(key, pattern) for pattern in self.recipe.decides)

    def _continue(self, earlier: Record) -> None:
        """Take over an earlier record, with its version of the id, if it is of this very run."""
        record = self.record
        if earlier.helped:
            raise ValueError(
                f"{self.folder} holds a run that an earlier release trained with the simulator's help. "
                "It still plays, but cannot be trained further. Choose another folder to start anew"
            )
        # Format version 2 also recorded the arguments that `cnn` replaced.
        rules = without(earlier.env_kwargs, filter(self._decides, earlier.env_kwargs))
        before = {"env_kwargs": rules, "seed": earlier.seed} | as_json(self._defaults) | earlier.settings
        now = as_json({"env_kwargs": record.env_kwargs, "seed": record.seed} | record.settings)
        changed = {key: value for key, value in before.items() if value != now.get(key)}
        # A short name may have meant an older version of the id then.
        is_renewed = record.env_id in ENV_IDS.values() and same_game(earlier.env_id, record.env_id)
        for key in ("recipe", "problem") if is_renewed else ("recipe", "problem", "env_id"):
            if getattr(earlier, key) != getattr(record, key):
                changed = {key: getattr(earlier, key)}
        if changed:
            held = printable(", ".join(f"{key}={value}" for key, value in changed.items()))
            raise ValueError(f"{self.folder} holds a run with {held}. Choose another folder to start anew")
        ours = {key: getattr(record, key) for key in ("env_kwargs", "settings", "sees", "plays_as")}
        self.record = dataclasses.replace(earlier, **ours)
