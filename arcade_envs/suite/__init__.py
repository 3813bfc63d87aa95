"""Six standard problems with a protocol: fixed test games, a budget of steps and one normalised score."""

from arcade_envs.suite.evaluation import evaluate
from arcade_envs.suite.problems import PROBLEMS, Problem

__all__ = ["PROBLEMS", "Problem", "evaluate"]
