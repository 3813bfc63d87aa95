"""`arcade-envs review`: was a Minesweeper player unlucky, or wrong?"""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

from arcade_envs._util.files import check_writable, replacing
from arcade_envs.minesweeper.analysis.review import Review, review
from arcade_envs.minesweeper.analysis.wording import describe, printable, sum_up
from arcade_envs.replay.storage import load_replay, replay_files

JSON_VERSION = 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "file",
        type=Path,
        nargs="?",
        metavar="FILE",
        help="a replay or a folder (default: the last game played)",
    )
    add("--all", action="store_true", help="list the safe reveals of a game too")
    add("--json", type=Path, metavar="F", help="also write the review there, with every reveal")


def run(arguments: argparse.Namespace) -> int:
    path, output = arguments.file, arguments.json
    if output:
        check_writable(output)
        if path and output.exists() and output.samefile(path):
            raise ValueError(f"--json {output} would overwrite the replay")
    if path is not None and path.is_dir():
        content = _review_folder(path)
    else:
        graded = _review_file(path)
        print(describe(graded, arguments.all))
        content = graded.as_dict()
    if output:
        with replacing(output) as draft:
            draft.write_text(json.dumps({"version": JSON_VERSION, **content}, indent=1) + "\n")
    return 1 if content.get("skipped") else 0


def _review_file(path: Path | None) -> Review:
    replay = load_replay(path)
    try:
        return review(replay)
    except ValueError as error:
        raise ValueError(f"{path or 'the last game'}: {error}") from None


def _review_folder(folder: Path) -> dict[str, Any]:
    reviews, skipped = [], {}
    for path in replay_files(folder):
        try:
            reviews.append((path.name, _review_file(path)))
        except (ValueError, OSError, ModuleNotFoundError) as error:
            skipped[path.name] = str(error).removeprefix(f"{path}: ")
            print(printable(f"Skipped {path}: {skipped[path.name]}"), file=sys.stderr)
    if not reviews:
        raise ValueError(f"no game in {folder} could be reviewed")
    print(sum_up(reviews))
    return {"games": [{"file": name, **graded.as_dict()} for name, graded in reviews], "skipped": skipped}
