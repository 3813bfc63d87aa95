"""Games as small files that play back exactly, to be watched, graded and learned from."""

from arcade_envs.minesweeper.analysis.review import Move, Review, review
from arcade_envs.replay.dataset import to_minari
from arcade_envs.replay.loading import load_replay
from arcade_envs.replay.record import Replay
from arcade_envs.replay.recorder import Recorder
from arcade_envs.replay.storage import SUFFIX, last_game_path, save_replay

__all__ = [
    "SUFFIX",
    "Move",
    "Recorder",
    "Replay",
    "Review",
    "last_game_path",
    "load_replay",
    "review",
    "save_replay",
    "to_minari",
]
