"""The replay file: gzipped JSON."""

import gzip
import json
import os
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs

from arcade_envs._util.files import replacing
from arcade_envs.replay.record import Replay

FORMAT, VERSION, SUFFIX = "arcade-envs replay", 1, ".replay"
MAX_BYTES = 64 * 2**20
"""Before compression."""

_FIELDS = {
    "env_id": str,
    "arguments": dict,
    "player": str,
    "start": dict,
    "actions": list,
    "milliseconds": list | None,
    "edits": dict,
    "end": dict,
    "total_reward": float | int,
}


def last_game_path() -> Path:
    """Where `play` keeps the last game."""
    return platformdirs.user_data_path("arcade-envs", appauthor=False) / f"last{SUFFIX}"


def save_replay(replay: Replay, path: str | os.PathLike[str]) -> None:
    """Write the file whole, or not at all."""
    content = {"format": FORMAT, "version": VERSION} | {key: getattr(replay, key, None) for key in _FIELDS}
    if replay.times is not None:  # as the waits between actions, which compress well
        content["milliseconds"] = np.diff(np.rint(np.multiply(replay.times, 1000)).astype(int), prepend=0)
    data = json.dumps(content, separators=(",", ":"), default=_plain).encode()
    if len(data) > MAX_BYTES:
        raise ValueError(f"cannot write {path}: {_too_large()}")
    with replacing(path) as draft:
        draft.write_bytes(gzip.compress(data, compresslevel=6, mtime=0))


def is_ours(path: str | os.PathLike[str]) -> bool:
    with Path(path).open("rb") as file:
        return file.read(3) == b"\x1f\x8b\x08"  # gzip


def read_replay(path: str | os.PathLike[str]) -> Replay:
    try:
        replay = _replay_of(_content_of(path))
        replay.check()
    except (ValueError, TypeError) as error:
        raise ValueError(f"{path}: {error}") from None
    return replay


def _plain(value: np.ndarray | np.generic) -> Any:
    return (value.astype(np.uint8) if value.ndim and value.dtype == bool else value).tolist()


def _too_large() -> str:
    return f"a replay may hold at most {MAX_BYTES >> 20} MiB"


def _content_of(path: str | os.PathLike[str]) -> Any:
    try:
        with gzip.open(path) as file:
            data = file.read(MAX_BYTES + 1)
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise ValueError("it is cut or damaged") from None
    if len(data) > MAX_BYTES:
        raise ValueError(_too_large())
    try:
        return json.loads(data) if FORMAT.encode() in data else None
    except (ValueError, RecursionError):
        raise ValueError("it is damaged: it holds no valid JSON") from None


def _replay_of(content: Any) -> Replay:
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise ValueError("it is compressed, but it is no replay")
    if (version := content.get("version")) != VERSION:
        raise ValueError(f"it has version {version!r}, and this arcade-envs reads version {VERSION}")
    for key, kind in _FIELDS.items():
        if not isinstance(content.get(key, ...), kind):
            raise ValueError(f"it is damaged: {key!r} is missing or of the wrong type")
    fields = {key: content[key] for key in _FIELDS}
    waits, count = fields.pop("milliseconds"), len(fields["actions"])
    if waits is not None:
        if len(waits) != count or not all(type(wait) is int and 0 <= wait < 2**40 for wait in waits):
            raise ValueError("it is damaged: 'milliseconds' must hold one whole number per action")
        fields["times"] = (np.cumsum(waits) / 1000).tolist()
    if not all(index.isdecimal() and int(index) < count for index in fields["edits"]):
        raise ValueError("it is damaged: the keys of 'edits' must be indices of actions")
    fields["edits"] = {int(index): state for index, state in fields["edits"].items()}
    return Replay(**fields)
