"""Breakout's page in the menu, and the names of its rules."""

from collections.abc import Mapping
from typing import Any

import pygame

from arcade_envs.breakout import constants as c
from arcade_envs.breakout.ui import art
from arcade_envs.display.best_results import Record, name_of_tasks
from arcade_envs.display.choices import ON_OFF, Choice, Page
from arcade_envs.display.drawing import new_surface, place


def title(rules: Mapping[str, Any]) -> str:
    return f"Breakout: lives {rules['lives']:,}, from level {rules['level']:,}"


def record(rules: Mapping[str, Any]) -> Record:
    return Record(f"breakout lives={rules['lives']} level={rules['level']}{name_of_tasks(rules)}", max)


def _best(rules: Mapping[str, Any]) -> str | None:
    return None if (score := record(rules).best) is None else f"{score:,.0f}"


def _poster() -> pygame.Surface:
    poster = new_surface((160, 64), art.SPACE)
    for index, row in enumerate((1, 2, 4)):
        poster.blit(art.brick(row, int(c.HIT_POINTS[row])), (3 + 52 * index, 3))
    place(poster, art.ball(), center=(112, 36))
    place(poster, art.paddle(), center=(64, 55))
    return poster


MENU = Page(
    choices=[
        Choice("variant", "Walls", {"Classic": "breakout"}, "breakout"),
        Choice("lives", "Lives", range(1, 100), 3, "Each set of rules has its own best score"),
        Choice(
            "level",
            "First level",
            range(1, 100),
            1,
            "The ball is faster at higher levels, and the bricks pay more",
        ),
        Choice(
            "follows_mouse",
            "Follow mouse",
            ON_OFF,
            True,
            "The paddle moves no faster than with the keys",
            preference=True,
        ),
    ],
    keys={
        "Move": "mouse, arrows, A and D",
        "Serve": "left click, Space",
        "Pause": "right click, P",
        "New game": "R",
        "Review": "V",
        "Menu": "M",
        "Quit": "Esc",
    },
    best=_best,
    poster=_poster,
)
