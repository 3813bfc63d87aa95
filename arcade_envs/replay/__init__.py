"""Games as small files that play back exactly."""

from arcade_envs.replay.record import Replay
from arcade_envs.replay.recorder import Recorder
from arcade_envs.replay.storage import SUFFIX, last_game_path, load_replay, save_replay

__all__ = ["SUFFIX", "Recorder", "Replay", "last_game_path", "load_replay", "save_replay"]
