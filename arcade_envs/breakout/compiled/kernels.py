"""The rules of `rules.py`, compiled: the same functions, with bit-identical results."""

from typing import Any

import numpy as np

from arcade_envs import random
from arcade_envs._util.jit import inline, kernel
from arcade_envs.breakout import constants as c
from arcade_envs.breakout import pixels, state
from arcade_envs.breakout.state import Arrays, Info
from arcade_envs.game import Output

_number = inline(random.number)
_uniform = inline(random.uniform)
_serve_direction = inline(state.serve_direction)
_first_pixel = inline(pixels.start)

_HITS_A_LEVEL = int(c.FULL_BRICKS.sum())


@kernel
def reset(arrays: Arrays, which: np.ndarray) -> None:
    for slot in range(len(which)):
        if which[slot]:
            _new_game(arrays.settings[0], arrays.slots[slot])


@kernel
def step(arrays: Arrays, actions: np.ndarray, restart: bool, out: Output) -> None:
    settings = arrays.settings[0]
    for slot in range(len(actions)):
        game = arrays.slots[slot]
        score_before = game.score
        if _has_frames_left(settings, game) and game.steps < settings.step_limit:
            for _ in range(settings.frameskip):
                frame(settings, game, actions[slot])
                if not _has_frames_left(settings, game):
                    break
            game.steps += 1
        elif restart:
            _new_game(settings, game)
            score_before = 0
        out.reward[slot] = game.score - score_before
        out.terminated[slot] = game.lives == 0
        out.truncated[slot] = (game.frames >= settings.frame_limit) | (game.steps >= settings.step_limit)
        _observe(settings, game, slot, out.observation, out.info)


@kernel
def observe(arrays: Arrays, out: Output) -> None:
    for slot in range(len(arrays.slots)):
        _observe(arrays.settings[0], arrays.slots[slot], slot, out.observation, out.info)


@inline
def _observe(settings: Any, game: Any, slot: int, vectors: np.ndarray | None, info: Info) -> None:
    info.score[slot], info.lives[slot], info.level[slot] = game.score, game.lives, game.level
    if vectors is None:
        return
    vector = vectors[slot]
    vector[state.PADDLE_X] = game.paddle_x / state.POSITION_SCALE
    vector[state.BALL_X] = game.ball_x / state.POSITION_SCALE
    vector[state.BALL_Y] = game.ball_y / state.POSITION_SCALE
    vector[state.BALL_VX] = game.ball_vx / state.VELOCITY_SCALE
    vector[state.BALL_VY] = game.ball_vy / state.VELOCITY_SCALE
    vector[state.SERVED] = game.served
    vector[state.TIMER] = min(game.waited * settings.timer_scale, 1.0)
    vector[state.LEVEL] = 1.0 / game.level
    vector[state.SPEED] = game.speed / state.VELOCITY_SCALE
    vector[state.LIVES] = min(game.lives / settings.lives, 1.0)
    for brick in range(c.ROWS * c.COLS):
        vector[state.BRICKS + brick] = np.float32(game.bricks[brick]) * state.BRICK_SHARE[brick]


@kernel
def draw(slots: np.ndarray, images: np.ndarray) -> None:
    for slot in range(len(slots)):
        game, picture = slots[slot], images[slot]
        _fill(picture, 0, 0, pixels.SIZE, pixels.SIZE, 0)
        for row in range(c.ROWS):
            top, bottom = pixels.ROW_SPANS[row]
            for col in range(c.COLS):
                left, right = pixels.COL_SPANS[col]
                shade = pixels.BRICK_SHADES[game.bricks[row * c.COLS + col]]
                _fill(picture, top, left, bottom - top, right - left, shade)
        _fill(picture, pixels.CEILING_ROW, 0, 1, pixels.SIZE, pixels.CEILING_SHADE)
        for x in range(pixels.SIZE):
            if pixels.LIFE_AT[x] < game.lives:
                _fill(
                    picture, pixels.LIFE_TOP, x, pixels.LIFE_BOTTOM - pixels.LIFE_TOP, 1, pixels.PADDLE_SHADE
                )
        left = int(_first_pixel(game.paddle_x, pixels.X_SCALE, pixels.PADDLE_WIDTH))
        _fill(
            picture, pixels.PADDLE_TOP, left, pixels.PADDLE_HEIGHT, pixels.PADDLE_WIDTH, pixels.PADDLE_SHADE
        )
        top = int(_first_pixel(game.ball_y, pixels.Y_SCALE, pixels.BALL_SIZE))
        left = int(_first_pixel(game.ball_x, pixels.X_SCALE, pixels.BALL_SIZE))
        _fill(picture, top, left, pixels.BALL_SIZE, pixels.BALL_SIZE, pixels.BALL_SHADE)


@inline
def _fill(picture: np.ndarray, top: int, left: int, height: int, width: int, shade: int) -> None:
    for y in range(top, top + height):
        picture[y, left : left + width, 0] = shade


@inline
def _has_frames_left(settings: Any, game: Any) -> bool:
    return game.lives > 0 and game.frames < settings.frame_limit


@inline
def frame(settings: Any, game: Any, action: int) -> None:
    """Advance one game by one frame."""
    game.frames += 1
    if settings.stickiness > 0 and _draw_fraction(game) < settings.stickiness:
        action = game.last_action
    game.last_action = action

    if not game.served and (action == c.FIRE or game.waited >= settings.serve_timeout):
        _serve(game)

    shift = c.PADDLE_SPEED * (int(action == c.RIGHT) - int(action == c.LEFT))
    game.paddle_x = min(max(game.paddle_x + shift, c.PADDLE_MIN), c.PADDLE_MAX)
    if not game.served:
        game.ball_x = game.paddle_x
        game.waited += 1
        return

    _fly(game)

    if game.ball_y > c.LOST_Y:
        game.lives -= 1
        if game.lives > 0:
            _new_ball(game)
        return

    if game.ball_y >= c.CATCH_TOP:
        _bounce_off_paddle(game)
    elif game.ball_y - c.RADIUS < c.BRICKS_BOTTOM:
        _hit_brick(game)

    if game.hits_left == 0:
        game.level += 1
        _new_level(game)


@inline
def _draw_fraction(game: Any) -> float:
    fraction = _uniform(_number(game.rng_key, game.rng_draws))
    game.rng_draws += np.uint64(1)
    return fraction


@inline
def _new_game(settings: Any, game: Any) -> None:
    game.steps = game.frames = game.score = game.last_action = 0
    game.lives, game.level = settings.lives, settings.level
    _new_level(game)


@inline
def _new_level(game: Any) -> None:
    for brick in range(c.ROWS * c.COLS):
        game.bricks[brick] = c.FULL_BRICKS[brick]
    game.hits_left = _HITS_A_LEVEL
    faster = min(c.FIRST_SPEED + c.SPEED_A_LEVEL * game.level, c.TOP_SPEED)
    game.speed = c.FIRST_SPEED if game.level == 1 else faster
    game.paddle_x = c.PADDLE_START
    _new_ball(game)


@inline
def _new_ball(game: Any) -> None:
    game.ball_x, game.ball_y = game.paddle_x, c.WAITING_Y
    game.ball_vx = game.ball_vy = 0.0
    game.served, game.waited = False, 0


@inline
def _serve(game: Any) -> None:
    across, down = _serve_direction(_draw_fraction(game))
    game.ball_vx, game.ball_vy = game.speed * across, game.speed * down
    game.served, game.waited = True, 0


@inline
def _fly(game: Any) -> None:
    game.ball_x += game.ball_vx
    game.ball_y += game.ball_vy
    if game.ball_x < c.BALL_MIN_X:
        game.ball_x, game.ball_vx = c.BALL_MIN_X, abs(game.ball_vx)
    elif game.ball_x > c.BALL_MAX_X:
        game.ball_x, game.ball_vx = c.BALL_MAX_X, -abs(game.ball_vx)
    if game.ball_y < c.BALL_MIN_Y:
        game.ball_y, game.ball_vy = c.BALL_MIN_Y, abs(game.ball_vy)


@inline
def _bounce_off_paddle(game: Any) -> None:
    offset = game.ball_x - game.paddle_x
    if game.ball_vy > 0 and abs(offset) <= c.CATCH_REACH and game.ball_y <= c.CATCH_BOTTOM:
        vy = -game.ball_vy
        vx = offset / (c.PADDLE_WIDTH / 2) * abs(vy) * c.DEFLECTION
        speed, cap = np.sqrt(vx * vx + vy * vy), c.SPEED_CAP * game.speed
        scale = cap / max(speed, cap)
        game.ball_vx, game.ball_vy, game.ball_y = vx * scale, vy * scale, c.REBOUND_Y


@inline
def _hit_brick(game: Any) -> None:
    x, y = game.ball_x, game.ball_y
    # The ball is smaller than a brick's pitch, so it can reach two rows and two columns at most.
    first_row = max(int((y - (c.RADIUS + c.BRICKS_TOP)) * (1 / c.ROW_PITCH)), 0)
    first_col = max(int((x - (c.RADIUS + c.BRICKS_LEFT)) * (1 / c.COL_PITCH)), 0)
    for row in range(first_row, min(first_row + 2, c.ROWS)):
        top = c.BRICKS_TOP + c.ROW_PITCH * row
        depth_y = min((y + c.RADIUS) - top, (top + c.BRICK_HEIGHT) - (y - c.RADIUS))
        for col in range(first_col, min(first_col + 2, c.COLS)):
            left = c.BRICKS_LEFT + c.COL_PITCH * col
            depth_x = min((x + c.RADIUS) - left, (left + c.BRICK_WIDTH) - (x - c.RADIUS))
            if (depth_x > 0) & (depth_y > 0) & (game.bricks[row * c.COLS + col] > 0):
                if depth_x < depth_y:
                    game.ball_vx = -game.ball_vx
                else:
                    game.ball_vy = -game.ball_vy
                game.bricks[row * c.COLS + col] -= 1
                game.hits_left -= 1
                game.score += c.POINTS * c.HIT_POINTS[row] * game.level
                return
