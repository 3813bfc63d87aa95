"""The files of `evaluate`: one for each method, problem and seed, so that seeds never write to the same."""

import hashlib
import json
import math
import re
import uuid
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from arcade_envs._util import checks
from arcade_envs._util.files import replacing
from arcade_envs.suite.problems import PROBLEMS, Problem

FORMAT, VERSION = "arcade-envs-curve", 1
SUFFIX = ".curve.json"
PUBLISHED = Path(__file__).with_name("published")
_THIS_RUN = uuid.uuid4().hex[:8]
_NEARLY_ALL = 0.95  # a learner's batches seldom divide a budget


@dataclass(frozen=True)
class Curve:
    path: Path
    problem: Problem
    method: str
    seed: int
    points: list[dict[str, Any]]
    """Every evaluation in the order of its making, with its `steps`, its `score` and a mark of its `run`."""

    @classmethod
    def in_folder(cls, folder: Path, problem: Problem, method: str, seed: int) -> "Curve":
        """The curve that is stored there, or one without points."""
        # The hash keeps apart the names that a file system would not, such as "PPO" and "ppo".
        words = "-".join(re.findall("[a-z0-9]+", method.lower()))[:40] or "method"
        digest = hashlib.sha256(ascii(method).encode()).hexdigest()[:6]
        path = folder / f"{words}-{digest}.{problem.name}.seed{seed}{SUFFIX}"
        return cls.read(path) if path.exists() else cls(path, problem, method, seed, [])

    @classmethod
    def read(cls, path: Path) -> "Curve":
        try:
            document = json.loads(path.read_bytes())
            checks.one_of("its format", document["format"], [FORMAT])
            checks.one_of("its version", document["version"], [VERSION])
            problem = PROBLEMS[checks.one_of("its problem", document["problem"]["name"], PROBLEMS)]
            if document["problem"] != asdict(problem):
                raise ValueError(f"it was made with another definition of the problem {problem.name}")
            if not document["points"]:
                raise ValueError("it has no points")
            points = [_point(problem, **point) for point in document["points"]]
            return cls(
                path, problem, checked_method(document["method"]), checked_seed(document["seed"]), points
            )
        except KeyError as error:
            raise ValueError(f"cannot read the curve {path}: it lacks {error}") from None
        except (ValueError, TypeError, OverflowError, RecursionError) as error:
            raise ValueError(f"cannot read the curve {path}: {error}") from None

    def add(self, steps: int, score: float) -> None:
        self.points.append(_point(self.problem, steps, score, _THIS_RUN))
        heading = {"format": FORMAT, "version": VERSION, "method": self.method, "seed": self.seed}
        document = heading | {"problem": asdict(self.problem), "points": self.points}
        with replacing(self.path) as draft:
            draft.write_text(json.dumps(document, indent=1) + "\n", encoding="utf-8")

    def course(self) -> tuple[np.ndarray, np.ndarray]:
        """The steps in order, and the normalised score at each.

        A run that starts again, or from a checkpoint, sets aside what earlier runs reached beyond there.
        """
        kept: list[dict[str, Any]] = []
        for point in self.points:
            kept = [old for old in kept if old["run"] == point["run"] or old["steps"] < point["steps"]]
            kept.append(point)
        steps, scores = np.array(sorted({point["steps"]: point["score"] for point in kept}.items())).T
        return steps, self.problem.normalise(scores)

    @property
    def last_score(self) -> float:
        return float(self.course()[1][-1])

    @property
    def finished(self) -> bool:
        return bool(self.course()[0][-1] >= _NEARLY_ALL * self.problem.steps)


def checked_method(method: Any) -> str:
    if not isinstance(method, str) or not method.strip():
        raise ValueError(f"method must be a name, not {method!r}")
    return method


def checked_seed(seed: Any) -> int:
    return checks.whole_number("seed", seed, 0, 2**64 - 1)


def checked_steps(steps: Any, problem: Problem) -> int:
    return checks.whole_number(f"steps, within the budget of {problem.name},", steps, 0, problem.steps)


def _point(problem: Problem, steps: Any, score: Any, run: Any) -> dict[str, Any]:
    score = checks.real_number("a score", score, 0, math.nextafter(math.inf, 0))
    return {"steps": checked_steps(steps, problem), "score": score, "run": str(run)}
