"""The rules of Breakout in whole-array NumPy. `state.py` describes the arguments."""

import numpy as np

from arcade_envs.breakout import constants as c
from arcade_envs.breakout import pixels, state
from arcade_envs.breakout.state import Arrays
from arcade_envs.game import Output
from arcade_envs.random import number, uniform


def reset(arrays: Arrays, which: np.ndarray) -> None:
    settings, slots = arrays
    for field in ("steps", "frames", "score", "last_action"):
        slots[field][which] = 0
    slots["lives"][which] = settings["lives"]
    slots["level"][which] = settings["level"]
    _new_level(slots, which)


def step(arrays: Arrays, actions: np.ndarray, restart: bool, out: Output) -> None:
    (settings,), slots = arrays
    score_before = slots["score"].copy()
    playing = _has_frames_left(settings, slots) & (slots["steps"] < settings["step_limit"])
    for _ in range(settings["frameskip"]):
        _frame(settings, slots, playing & _has_frames_left(settings, slots), actions)
    slots["steps"] += playing
    out.reward[:] = slots["score"] - score_before
    if restart:
        reset(arrays, ~playing)
    out.terminated[:] = slots["lives"] == 0
    out.truncated[:] = (slots["frames"] >= settings["frame_limit"]) | (
        slots["steps"] >= settings["step_limit"]
    )
    observe(arrays, out)


def observe(arrays: Arrays, out: Output) -> None:
    (settings, slots), vectors, info = arrays, out.observation, out.info
    info.score[:], info.lives[:], info.level[:] = slots["score"], slots["lives"], slots["level"]
    if vectors is None:
        return
    vectors[:, state.PADDLE_X] = slots["paddle_x"] / state.POSITION_SCALE
    vectors[:, state.BALL_X] = slots["ball_x"] / state.POSITION_SCALE
    vectors[:, state.BALL_Y] = slots["ball_y"] / state.POSITION_SCALE
    vectors[:, state.BALL_VX] = slots["ball_vx"] / state.VELOCITY_SCALE
    vectors[:, state.BALL_VY] = slots["ball_vy"] / state.VELOCITY_SCALE
    vectors[:, state.SERVED] = slots["served"]
    vectors[:, state.TIMER] = np.minimum(slots["waited"] * settings["timer_scale"], 1.0)
    vectors[:, state.LEVEL] = 1.0 / slots["level"]
    vectors[:, state.SPEED] = slots["speed"] / state.VELOCITY_SCALE
    vectors[:, state.LIVES] = np.minimum(slots["lives"] / settings["lives"], 1.0)
    vectors[:, state.BRICKS :] = slots["bricks"] * state.BRICK_SHARE


def draw(slots: np.ndarray, images: np.ndarray) -> None:
    """Fill the pixel observations (slots, 84, 84, 1). `pixels.py` describes the picture."""
    picture, slot = images[..., 0], np.arange(len(slots))
    picture[:] = 0
    shades = pixels.BRICK_SHADES[slots["bricks"]]
    brick_y, brick_x = np.nonzero(pixels.BRICK_AT >= 0)
    picture[:, brick_y, brick_x] = shades[:, pixels.BRICK_AT[brick_y, brick_x]]
    picture[:, pixels.CEILING_ROW] = pixels.CEILING_SHADE
    lit = slots["lives"][:, None] > pixels.LIFE_AT
    picture[:, pixels.LIFE_TOP : pixels.LIFE_BOTTOM] = np.where(lit, pixels.PADDLE_SHADE, 0)[:, None]

    def fill(top: np.ndarray, left: np.ndarray, height: int, width: int, shade: int) -> None:
        rows, cols = top[:, None, None] + np.arange(height)[:, None], left[:, None, None] + np.arange(width)
        picture[slot[:, None, None], rows, cols] = shade

    paddle_left = pixels.start(slots["paddle_x"], pixels.X_SCALE, pixels.PADDLE_WIDTH).astype(int)
    paddle_top = np.full(len(slots), pixels.PADDLE_TOP)
    fill(paddle_top, paddle_left, pixels.PADDLE_HEIGHT, pixels.PADDLE_WIDTH, pixels.PADDLE_SHADE)
    ball_top = pixels.start(slots["ball_y"], pixels.Y_SCALE, pixels.BALL_SIZE).astype(int)
    ball_left = pixels.start(slots["ball_x"], pixels.X_SCALE, pixels.BALL_SIZE).astype(int)
    fill(ball_top, ball_left, pixels.BALL_SIZE, pixels.BALL_SIZE, pixels.BALL_SHADE)


def level_speed(level: np.ndarray) -> np.ndarray:
    return np.where(
        level == 1, c.FIRST_SPEED, np.minimum(c.FIRST_SPEED + c.SPEED_A_LEVEL * level, c.TOP_SPEED)
    )


def _has_frames_left(settings: np.void, slots: np.ndarray) -> np.ndarray:
    return (slots["lives"] > 0) & (slots["frames"] < settings["frame_limit"])


def _frame(settings: np.void, slots: np.ndarray, running: np.ndarray, actions: np.ndarray) -> None:
    """Advance the games of the mask `running` by one frame."""
    slots["frames"] += running
    fresh = running.copy()
    if settings["stickiness"] > 0:
        fresh[running] = _draw_fractions(slots, running) >= settings["stickiness"]
    slots["last_action"][fresh] = actions[fresh]
    action = slots["last_action"]

    due = (action == c.FIRE) | (slots["waited"] >= settings["serve_timeout"])
    _serve(slots, running & ~slots["served"] & due)

    shift = c.PADDLE_SPEED * running * ((action == c.RIGHT).astype(int) - (action == c.LEFT))
    slots["paddle_x"] = np.clip(slots["paddle_x"] + shift, c.PADDLE_MIN, c.PADDLE_MAX)
    waiting = running & ~slots["served"]
    slots["ball_x"][waiting] = slots["paddle_x"][waiting]
    slots["waited"] += waiting

    flying = running & slots["served"]
    _fly(slots, flying)

    lost = flying & (slots["ball_y"] > c.LOST_Y)
    slots["lives"] -= lost
    _new_ball(slots, lost & (slots["lives"] > 0))
    flying &= ~lost

    _bounce_off_paddle(slots, flying)
    _hit_brick(slots, np.flatnonzero(flying & (slots["ball_y"] - c.RADIUS < c.BRICKS_BOTTOM)))

    cleared = flying & (slots["hits_left"] == 0)
    slots["level"] += cleared
    _new_level(slots, cleared)


def _draw_fractions(slots: np.ndarray, which: np.ndarray) -> np.ndarray:
    fractions = uniform(number(slots["rng_key"][which], slots["rng_draws"][which]))
    slots["rng_draws"][which] += np.uint64(1)
    return fractions


def _new_level(slots: np.ndarray, which: np.ndarray) -> None:
    slots["bricks"][which] = c.FULL_BRICKS
    slots["hits_left"][which] = c.FULL_BRICKS.sum()
    slots["speed"][which] = level_speed(slots["level"][which])
    slots["paddle_x"][which] = c.PADDLE_START
    _new_ball(slots, which)


def _new_ball(slots: np.ndarray, which: np.ndarray) -> None:
    slots["ball_x"][which] = slots["paddle_x"][which]
    slots["ball_y"][which] = c.WAITING_Y
    for field in ("ball_vx", "ball_vy", "served", "waited"):
        slots[field][which] = 0


def _serve(slots: np.ndarray, which: np.ndarray) -> None:
    across, down = state.serve_direction(_draw_fractions(slots, which))
    slots["ball_vx"][which] = slots["speed"][which] * across
    slots["ball_vy"][which] = slots["speed"][which] * down
    slots["served"][which] = True
    slots["waited"][which] = 0


def _fly(slots: np.ndarray, flying: np.ndarray) -> None:
    x, y, vx, vy = (slots[field] for field in ("ball_x", "ball_y", "ball_vx", "ball_vy"))
    np.add(x, vx, out=x, where=flying)
    np.add(y, vy, out=y, where=flying)
    left, right, top = flying & (x < c.BALL_MIN_X), flying & (x > c.BALL_MAX_X), flying & (y < c.BALL_MIN_Y)
    x[left], vx[left] = c.BALL_MIN_X, abs(vx[left])
    x[right], vx[right] = c.BALL_MAX_X, -abs(vx[right])
    y[top], vy[top] = c.BALL_MIN_Y, abs(vy[top])


def _bounce_off_paddle(slots: np.ndarray, flying: np.ndarray) -> None:
    offset, y = slots["ball_x"] - slots["paddle_x"], slots["ball_y"]
    in_reach = (abs(offset) <= c.CATCH_REACH) & (y >= c.CATCH_TOP) & (y <= c.CATCH_BOTTOM)
    caught = flying & (slots["ball_vy"] > 0) & in_reach
    vy = -slots["ball_vy"][caught]
    vx = offset[caught] / (c.PADDLE_WIDTH / 2) * abs(vy) * c.DEFLECTION
    speed, cap = np.sqrt(vx * vx + vy * vy), c.SPEED_CAP * slots["speed"][caught]
    scale = cap / np.maximum(speed, cap)
    slots["ball_vx"][caught], slots["ball_vy"][caught], y[caught] = vx * scale, vy * scale, c.REBOUND_Y


def _hit_brick(slots: np.ndarray, near: np.ndarray) -> None:
    """Each ball of the slots `near` hits the first living brick that it overlaps, if there is one."""
    x, y = slots["ball_x"][near, None], slots["ball_y"][near, None]
    left, top = (
        c.BRICKS_LEFT + c.COL_PITCH * np.arange(c.COLS),
        c.BRICKS_TOP + c.ROW_PITCH * np.arange(c.ROWS),
    )
    depth_x = np.minimum((x + c.RADIUS) - left, (left + c.BRICK_WIDTH) - (x - c.RADIUS))
    depth_y = np.minimum((y + c.RADIUS) - top, (top + c.BRICK_HEIGHT) - (y - c.RADIUS))
    overlaps = ((depth_y > 0)[:, :, None] & (depth_x > 0)[:, None, :]).reshape(len(near), c.ROWS * c.COLS)
    touched = overlaps & (slots["bricks"][near] > 0)

    hit = np.flatnonzero(touched.any(axis=1))
    slot, brick = near[hit], touched[hit].argmax(axis=1)
    row, col = np.divmod(brick, c.COLS)
    sideways = depth_x[hit, col] < depth_y[hit, row]
    slots["ball_vx"][slot[sideways]] *= -1
    slots["ball_vy"][slot[~sideways]] *= -1
    slots["bricks"][slot, brick] -= 1
    slots["hits_left"][slot] -= 1
    slots["score"][slot] += c.POINTS * c.HIT_POINTS[row] * slots["level"][slot]
