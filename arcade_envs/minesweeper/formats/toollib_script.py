"""Reads a replay from standard input with ms_toollib, and prints it as JSON.

It runs as a process of its own, because the library aborts on some files. It imports nothing of ours, so
that it starts at once.
"""

import json
import sys

import ms_toollib


def main(video_class: str, wanted: str) -> None:
    video = getattr(ms_toollib, video_class)(raw_data=sys.stdin.buffer.read())
    video.parse()
    clicks, click_count = [], 0
    if wanted == "clicks":
        video.analyse()
        video.current_time = 1e9  # its counts are those of this moment
        click_count = video.cl
        for event in video.events:
            if event.useful_level:
                mouse = event.event.unwrap_mouse()
                rows = enumerate(
                    zip(event.prior_game_board.game_board, event.next_game_board.game_board, strict=True)
                )
                changes = [
                    (row * video.column + col, code)
                    for row, (before, after) in rows
                    if before != after
                    for col, code in enumerate(after)
                    if code != before[col]
                ]
                cell = mouse.y // video.pix_size * video.column + mouse.x // video.pix_size
                clicks.append((event.time, cell, changes))
    print()  # to end anything that the library has printed
    facts = {"board": video.board, "player": video.player_identifier, "microseconds": video.start_time}
    json.dump({**facts, "clicks": clicks, "click_count": click_count}, sys.stdout)


if __name__ == "__main__":
    main(*sys.argv[1:])
