"""A batch of Minesweeper games: its arrays, snapshots and given boards. The back ends hold the rules."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from arcade_envs._util import checks
from arcade_envs.game import Field, Game, Output, State, tightest
from arcade_envs.minesweeper.codes import EXPLODED, FLAG, HIDDEN, QUESTION
from arcade_envs.minesweeper.options import REWARDS, Options
from arcade_envs.minesweeper.rules import count_clues
from arcade_envs.minesweeper.spec import SPEC
from arcade_envs.minesweeper.state import MINE, SETTINGS, SLOT, Arrays, Info, neighbour_table
from arcade_envs.random import number


class Minesweeper(Game):
    spec, options_class, info_class = SPEC, Options, Info
    slot_arrays = ("slots", "grids", "clues")
    reset_options = ("board",)

    options: Options
    arrays: Arrays

    def _describe(self) -> None:
        options = self.options
        self.shape = (options.rows, options.cols)
        self.num_actions = options.cells * (3 if options.moves == "all" else 1)
        grid = Field(np.int8, self.shape, 0, EXPLODED)
        if options.obs_type == "planes":
            highest_code = QUESTION if options.moves == "all" else HIDDEN
            self.observation = Field(np.uint8, (highest_code + 1, *self.shape))
        elif options.obs_type == "rgb":
            self.observation = Field(np.uint8, self.spec.viewer.load().frame_shape(self), 0, 255)
        else:
            self.observation = grid
        self.info_fields = {
            "action_mask": Field(np.int8, (self.num_actions,)),
            "is_success": Field(np.bool_),
            "mines": Field(np.int64),
        }
        self.state_fields = {"board": Field(np.bool_, self.shape), "grid": grid}

    def _allocate(self) -> Arrays:
        options = self.options
        settings = np.zeros(1, SETTINGS)
        for name in ("mines", "cols", *REWARDS):
            settings[name] = getattr(options, name)
        settings["step_limit"] = tightest(options.step_limit, self.step_cap)
        settings["spare_first"] = options.first_click != "any"
        settings["spare_neighbours"] = options.first_click == "zero"
        col = np.arange(128) % options.cols
        for name, cells in (("has_left", col > 0), ("has_right", col < options.cols - 1)):
            settings[name] = np.packbits(cells, bitorder="little").view("<u8")
        grids, clues = np.empty((2, self.num_slots, options.cells), np.int8)
        return Arrays(settings, neighbour_table(*self.shape), np.zeros(self.num_slots, SLOT), grids, clues)

    @property
    def grids(self) -> np.ndarray:
        return self.arrays.grids

    @property
    def clues(self) -> np.ndarray:
        return self.arrays.clues

    def check_reset_options(self, options: Mapping[str, Any]) -> dict[str, Any]:
        board = super().check_reset_options(options).get("board")
        if board is None:
            return {}
        shape = (self.num_slots, *self.shape) if np.ndim(board) == 3 else self.shape
        boards = checks.array("board", board, np.bool_, shape, 0, 1).reshape(-1, self.options.cells)
        self._check_mine_counts(boards)
        return {"board": np.broadcast_to(boards, self.grids.shape)}

    def reset(self, which: np.ndarray, **options: Any) -> None:
        super().reset(which)
        if options:
            self._lay(which, options["board"][which])

    def prepare(self, actions: np.ndarray) -> None:
        if self.options.no_guess:
            self._lay_no_guess_boards(actions)

    def action_masks(self) -> np.ndarray:
        """Which moves would change something, as bool (slots, actions)."""
        info = self.new_info()
        self._rules.observe(self.arrays, Output(None, None, None, None, info))
        return info.action_mask.view(bool)

    def masks_of(self, observations: np.ndarray) -> np.ndarray:
        """The `action_masks` of any planes or grids."""
        grids = observations.argmax(axis=1) if self.options.obs_type == "planes" else observations
        games = self.select(np.zeros(len(grids), int))
        games.grids[:] = grids.reshape(len(grids), -1)
        games.slots["flags"] = (games.grids == FLAG).sum(axis=1)
        return games.action_masks()

    def _draw(self, observations: np.ndarray) -> None:
        if self.options.obs_type == "grid":
            observations[:] = self.grids.reshape(observations.shape)
        else:
            super()._draw(observations)

    def _lay(self, which: np.ndarray, boards: np.ndarray) -> None:
        self.clues[which] = count_clues(self.arrays.neighbours, boards)
        self.slots["laid"][which] = True

    def _lay_no_guess_boards(self, actions: np.ndarray) -> None:
        """Find boards for the games whose action is their first reveal."""
        options, slots = self.options, self.slots
        waiting = ~slots["laid"] & (slots["steps"] < self.arrays.settings["step_limit"])
        first = np.flatnonzero(waiting & (actions < options.cells))
        first = first[self.grids[first, actions[first]] == HIDDEN]
        if first.size:
            from arcade_envs.minesweeper.solver.no_guess import find_board  # which brings in Numba

            rule = "zero" if options.first_click == "zero" else "safe"
            keys = number(slots["rng_key"][first], slots["rng_draws"][first])
            boards = [
                find_board(*self.shape, options.mines, *divmod(int(click), options.cols), rule, key)
                for click, key in zip(actions[first], keys, strict=True)
            ]
            self._lay(first, np.reshape(boards, (len(first), options.cells)))

    def _state_value(self, key: str) -> np.ndarray:
        if key == "board":
            return self.clues >= MINE
        return self.grids if key == "grid" else self.slots[key]

    def _restore(self, state: State) -> None:
        options = self.options
        boards, grids = (state[key].reshape(self.grids.shape) for key in ("board", "grid"))
        opened, exploded, flags = grids < HIDDEN, grids == EXPLODED, (grids == FLAG).sum(axis=1)
        laid = (boards | opened | exploded).any(axis=1)
        self._check_mine_counts(boards[laid])
        clues = count_clues(self.arrays.neighbours, boards)
        if ((opened & (grids != clues)) | (exploded & ~boards)).any():
            raise ValueError(
                "the open cells of state['grid'] must show the numbers and mines of state['board']"
            )
        if options.moves == "reveal" and ((grids == FLAG) | (grids == QUESTION)).any():
            raise ValueError("state['grid'] may hold flags and question marks only with moves='all'")
        if (flags > options.mines).any():
            raise ValueError(f"state['grid'] may hold at most {options.mines} flags, not {flags.max()}")
        self.grids[:], self.clues[:] = grids, clues
        self.slots["safe_left"] = options.cells - options.mines - opened.sum(axis=1)
        self.slots["flags"], self.slots["laid"], self.slots["lost"] = flags, laid, exploded.any(axis=1)

    def _check_mine_counts(self, boards: np.ndarray) -> None:
        counts = boards.sum(axis=1)
        if (wrong := counts[counts != self.options.mines]).size:
            raise ValueError(
                f"a board must hold the environment's {self.options.mines} mines, not {wrong[0]}"
            )
