"""The binary replays of Arbiter (AVF), Metasweeper (EVF), Viennasweeper (RMV) and Minesweeper Clone (MVF)."""

import json
import subprocess
import sys
import tempfile

import numpy as np

from arcade_envs._util.extras import needs_extra
from arcade_envs.minesweeper.codes import EXPLODED, FLAG, HIDDEN
from arcade_envs.minesweeper.formats.footage import Click, Footage

SUFFIXES = (".avf", ".evf", ".mvf", ".rmv")

# The library also repaints wrong flags and unfound mines when a game is lost. Those are no changes.
_CODES = {clue: clue for clue in range(9)} | {10: HIDDEN, 11: FLAG, 15: EXPLODED}
_PATIENCE = 10  # seconds


def parse(data: bytes, suffix: str, *, with_clicks: bool) -> Footage:
    kind = suffix[1:].upper()
    with needs_extra("replays", f"reading an {kind} replay"):
        from arcade_envs.minesweeper.formats import toollib_script
    command = [sys.executable, toollib_script.__file__, f"{kind.title()}Video", "clicks" * with_clicks]
    try:
        with tempfile.TemporaryDirectory() as scratch:  # for the crash.log that the library leaves
            done = subprocess.run(
                command, input=data, cwd=scratch, capture_output=True, timeout=_PATIENCE, check=True
            )
    except subprocess.TimeoutExpired:
        raise ValueError(f"ms_toollib did not finish reading it in {_PATIENCE} seconds") from None
    except subprocess.CalledProcessError:
        too_old = ", or older than Minesweeper Clone 0.97" if kind == "MVF" else ""
        raise ValueError(
            f"ms_toollib cannot read it: it is cut, damaged or no {kind} replay{too_old}"
        ) from None
    found = json.loads(done.stdout.splitlines()[-1])
    board = np.array(found["board"]) == -1
    if not board.size:
        raise ValueError(f"this {kind} replay has no board")
    clicks = [
        Click(seconds, cell, {changed: _CODES[code] for changed, code in changes if code in _CODES})
        for seconds, cell, changes in found["clicks"]
    ]
    clicks = [click for click in clicks if click.changes]
    return Footage(board, found["player"], clicks, found["click_count"], found["microseconds"] / 1e6 or None)
