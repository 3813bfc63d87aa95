"""A Breakout player that searches the game's own compiled rules.

All that a player decides is where the paddle is as the ball meets it. So a plan is a place to wait, and
an action for the step of the bounce. When the ball comes down out of the bricks, a beam search tries
every plan for this bounce, then for the few bounces after it.
"""

from typing import NamedTuple

import numpy as np

from arcade_envs._util.jit import inline, jit, kernel
from arcade_envs.agent import Setup
from arcade_envs.breakout import constants as c
from arcade_envs.breakout import state
from arcade_envs.breakout.compiled.kernels import frame, on_field
from arcade_envs.breakout.game import Breakout
from arcade_envs.breakout.sight import Sight, is_coming, setting_of, while_away

BOUNCES = 3
BEAM = 6
POINTS_A_FRAME = 4.0  # what time is worth, in level 1's points
CLEARING_BONUS = 10_000.0
_MAX_FRAMES = 2000  # of one flight, since a ball can stay above the bricks for long
_MAX_PLANS = 128  # for one bounce

_NODE = np.dtype([("value", np.float64), ("paddle_x", np.float64), ("action", np.int64)])
"""A line of play: what it earns, and the plan with which it begins."""

inline(is_coming, while_away)


class _Plan(NamedTuple):
    steps_to_wait: int
    paddle_x: float
    action: int
    ball_vx: float


class Planner:
    obs_type = "state"

    def __init__(self, setup: Setup) -> None:
        self.model = Breakout(1, frameskip=setup.env_kwargs["frameskip"], max_frames=None)
        self.plans: dict[int, _Plan] = {}

    def __call__(self, observations: np.ndarray, episodes: np.ndarray) -> np.ndarray:
        seen = Sight.of(observations)
        coming = is_coming(seen.ball_y, seen.ball_vy)
        actions = while_away(seen.paddle_x, observations[:, state.SERVED], self.model.options.frameskip)
        for episode in self.plans.keys() & episodes[~coming].tolist():
            del self.plans[episode]
        for row, episode in zip(np.flatnonzero(coming).tolist(), episodes[coming].tolist(), strict=True):
            plan = self.plans.get(episode)
            # Think again after a wall: a ball often meets one so exactly that float32 misjudges the frame.
            if plan is None or plan.ball_vx != observations[row, state.BALL_VX]:
                plan = self._plan(observations[row])
            wait, target, action, ball_vx = plan
            self.plans[episode] = _Plan(wait - 1, target, action, ball_vx)
            if wait > 0:
                gap = target - float(seen.paddle_x[row])
                action = c.NOOP if abs(gap) < 1 else c.RIGHT if gap > 0 else c.LEFT
            actions[row] = action
        return actions

    def intended_path(self, observation: np.ndarray, episode: int) -> np.ndarray:
        """After a call: the ball's (x, y) in each frame, through the planned bounce, until it comes again."""
        self._set_model(observation)
        plan = self.plans.get(episode, _Plan(0, c.PADDLE_START, c.NOOP, 0))
        # Copied here, since in compiled code a record does not keep its array alive.
        return _trace(self.model.arrays.settings[0], self.model.slots.copy()[0], plan.paddle_x, plan.action)

    def _plan(self, observation: np.ndarray) -> _Plan:
        self._set_model(observation)
        return _Plan(*_search(self.model.arrays), observation[state.BALL_VX])

    def _set_model(self, observation: np.ndarray) -> None:
        game = self.model.slots[0]
        for field, values in Sight.of(observation[None])._asdict().items():
            game[field] = values[0]
        game["speed"] = observation[state.SPEED] * state.VELOCITY_SCALE
        game["wall"], game["paddle_width"], game["ball_speed"] = setting_of(observation)
        game["bricks"] = np.rint(observation[state.BRICKS : state.WALL] * game["wall"])
        game["hits_left"], game["served"] = game["bricks"].sum(), observation[state.SERVED] > 0


@jit
def _trace(settings: np.record, game: np.record, paddle_x: float, action: int) -> np.ndarray:
    path = np.empty((_MAX_FRAMES, 2), np.float32)
    path[0], count = (game.ball_x, game.ball_y), 1
    game.paddle_x, rose = paddle_x, not is_coming(game.ball_y, game.ball_vy)
    while count + settings.frameskip < _MAX_FRAMES and not (rose and is_coming(game.ball_y, game.ball_vy)):
        waits = rose or game.ball_y + settings.frameskip * game.ball_vy < c.CATCH_TOP
        for _ in range(settings.frameskip):
            frame(settings, game, c.NOOP if waits else action)
            if not game.served:
                return path[:count].copy()
            path[count], count = (game.ball_x, game.ball_y), count + 1
        rose |= game.ball_vy < 0
    return path[:count].copy()


@jit
def _search(arrays: state.Arrays) -> tuple[int, float, int]:
    """The first plan of the best line of play from the one game in `arrays`."""
    settings, root = arrays.settings[0], arrays.slots
    games, nodes = root.copy(), np.zeros(1, _NODE)
    steps_to_wait = 0
    # If nothing reaches the ball, chase it all the same.
    best_x, best_action = root[0].ball_x, c.NOOP
    for bounce in range(BOUNCES):
        room = len(games) * _MAX_PLANS
        next_games, next_nodes = np.empty(room, state.SLOT), np.empty(room, _NODE)
        count = 0
        for parent in range(len(games)):
            if not games[parent].served:  # a new level, whose serve is random
                continue
            steps = _approach(settings, games[parent])
            found = _try_plans(settings, games[parent], steps, next_games[count:], next_nodes[count:])
            if bounce == 0:
                steps_to_wait = steps
            for child in range(count, count + found):
                game, node = next_games[child], next_nodes[child]
                cleared = game.level > root[0].level
                node.value = game.score - POINTS_A_FRAME * game.frames + CLEARING_BONUS * cleared
                if bounce > 0:
                    node.paddle_x, node.action = nodes[parent].paddle_x, nodes[parent].action
            count += found
        if count == 0:
            break
        kept = _best(next_nodes["value"][:count].copy(), BEAM)
        games, nodes = next_games[kept], next_nodes[kept]
        best_x, best_action = nodes[0].paddle_x, nodes[0].action
        if not games[0].served:
            break
    return steps_to_wait, best_x, best_action


@jit
def _best(values: np.ndarray, count: int) -> np.ndarray:
    """The places of the `count` highest values, best first. It spoils `values`."""
    order = np.empty(min(count, len(values)), np.int64)
    for rank in range(len(order)):
        order[rank] = values.argmax()
        values[order[rank]] = -np.inf
    return order


@kernel
def _approach(settings: np.record, game: np.record) -> int:
    """Let the ball fall until the step in which it can be met, and return how many steps that took."""
    steps = 0
    while game.ball_y + settings.frameskip * game.ball_vy < c.CATCH_TOP and steps < _MAX_FRAMES:
        _step(settings, game, c.NOOP)
        steps += 1
    return steps


@kernel
def _try_plans(
    settings: np.record, start: np.record, steps: int, games: np.ndarray, nodes: np.ndarray
) -> int:
    """Fill `games` with the outcome of each plan that returns the ball, `steps` after its descent began."""
    stride = c.PADDLE_SPEED * settings.frameskip
    reach = start.paddle_width / 2 + c.RADIUS + stride + abs(start.ball_vx) * settings.frameskip
    count = 0
    for moves in range(-steps, steps + 1):
        place = start.paddle_x + moves * stride
        paddle_x = on_field(start, place)
        if abs(place - paddle_x) >= stride or abs(paddle_x - start.ball_x) > reach:
            continue
        for action in (c.NOOP, c.RIGHT, c.LEFT):
            games[count] = start
            games[count].paddle_x = nodes[count].paddle_x = paddle_x
            nodes[count].action = action
            if count + 1 < _MAX_PLANS and _returns_ball(settings, games[count], action):
                count += _is_new(games, count)
    for plan in range(count):
        _fly_until_coming(settings, games[plan])
    return count


@inline
def _is_new(games: np.ndarray, last: int) -> bool:
    for earlier in range(last):  # noqa: SIM110 (Numba has no generators)
        if games[earlier].ball_vx == games[last].ball_vx:
            return False
    return True


@kernel
def _returns_ball(settings: np.record, game: np.record, action: int) -> bool:
    for _ in range(_MAX_FRAMES):
        _step(settings, game, action)
        if game.ball_vy <= 0 or game.ball_y > c.CATCH_BOTTOM:
            break
    return game.ball_vy < 0


@kernel
def _fly_until_coming(settings: np.record, game: np.record) -> None:
    """Play the steps that need no decision. It stops at a waiting ball, whose serve would be random."""
    last_frame = game.frames + _MAX_FRAMES
    while game.served and game.frames < last_frame and not is_coming(game.ball_y, game.ball_vy):
        _step(settings, game, while_away(game.paddle_x, 1, settings.frameskip))


@kernel
def _step(settings: np.record, game: np.record, action: int) -> None:
    for _ in range(settings.frameskip):
        frame(settings, game, action)
