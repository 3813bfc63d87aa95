"""The rules of Breakout in whole-array NumPy. `state.py` describes the arguments."""

import numpy as np

from arcade_envs.breakout import constants as c
from arcade_envs.breakout import pixels, state, walls
from arcade_envs.breakout.state import Arrays
from arcade_envs.game import Output
from arcade_envs.random import number, pick_task, uniform


def reset(arrays: Arrays, which: np.ndarray) -> None:
    slots, new = arrays.slots, arrays.slots[which]
    for field in ("steps", "frames", "score", "last_action"):
        slots[field][which] = 0
    for field in ("level", "lives", "paddle_width", "ball_speed"):
        slots[field][which] = new[f"next_{field}"]
    slots["first_lives"][which] = new["next_lives"]
    bits = number(new["rng_key"], new["rng_draws"])
    slots["rng_draws"][which] += ~new["next_wall"].any(axis=1)  # a fixed wall leaves the stream to the serves
    start_tasks(slots, which, pick_task(bits, new["num_tasks"], new["start_task"]))


def start_tasks(slots: np.ndarray, which: np.ndarray, tasks: np.ndarray) -> None:
    """Build the first level of new games."""
    wall = slots["next_wall"][which]
    if (by_task := ~wall.any(axis=1)).any():
        wall[by_task] = walls.walls_of(tasks[by_task])
    slots["task"][which], slots["wall"][which] = tasks, wall
    _new_level(slots, which)


def step(arrays: Arrays, actions: np.ndarray, restart: bool, out: Output) -> None:
    (settings,), slots, _ = arrays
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
    (settings, slots, _), vectors, info = arrays, out.observation, out.info
    info.score[:], info.lives[:], info.level[:] = slots["score"], slots["lives"], slots["level"]
    if info.task is not None:
        info.task[:] = slots["task"]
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
    vectors[:, state.LIVES] = np.minimum(slots["lives"] / slots["first_lives"], 1.0)
    vectors[:, state.BRICKS : state.WALL] = slots["bricks"] * (1 / slots["wall"].clip(1).astype(np.float32))
    if vectors.shape[1] > state.WALL:
        vectors[:, state.WALL : state.PADDLE_WIDTH] = slots["wall"] * state.WALL_SHARE
        vectors[:, state.PADDLE_WIDTH] = slots["paddle_width"] / state.POSITION_SCALE
        vectors[:, state.BALL_SPEED] = slots["ball_speed"] / state.BALL_SPEED_SCALE


def draw(slots: np.ndarray, picture: np.ndarray) -> None:
    """Fill the pixel observations (slots, 84, 84). `pixels.py` describes the picture."""
    picture[:] = 0
    shades = pixels.BRICK_SHADES[slots["bricks"]]
    brick_y, brick_x = np.nonzero(pixels.BRICK_AT >= 0)
    picture[:, brick_y, brick_x] = shades[:, pixels.BRICK_AT[brick_y, brick_x]]
    picture[:, pixels.CEILING_ROW] = pixels.CEILING_SHADE
    lit = slots["lives"][:, None] > pixels.LIFE_AT
    picture[:, pixels.LIFE_TOP : pixels.LIFE_BOTTOM] = np.where(lit, pixels.PADDLE_SHADE, 0)[:, None]
    x = np.arange(pixels.SIZE)
    gauge = np.where(slots["ball_speed"] == 1, 0, np.rint(slots["ball_speed"] * pixels.GAUGE_SCALE))
    picture[:, pixels.GAUGE_ROW] = (x < gauge[:, None]) * pixels.PADDLE_SHADE

    width = np.rint(slots["paddle_width"] * pixels.X_SCALE)[:, None]
    left = pixels.start(slots["paddle_x"][:, None], pixels.X_SCALE, width)
    paddle = ((left <= x) & (x < left + width)) * pixels.PADDLE_SHADE
    picture[:, pixels.PADDLE_TOP : pixels.PADDLE_TOP + pixels.PADDLE_HEIGHT] = paddle[:, None]

    slot, side = np.arange(len(slots))[:, None, None], np.arange(pixels.BALL_SIZE)
    top = pixels.start(slots["ball_y"][slot], pixels.Y_SCALE, pixels.BALL_SIZE).astype(int)
    left = pixels.start(slots["ball_x"][slot], pixels.X_SCALE, pixels.BALL_SIZE).astype(int)
    picture[slot, top + side[:, None], left + side] = pixels.BALL_SHADE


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
    half = slots["paddle_width"] / 2
    slots["paddle_x"] = np.clip(slots["paddle_x"] + shift, half, c.WIDTH - half)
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
    slots["bricks"][which] = wall = slots["wall"][which]
    slots["hits_left"][which] = wall.sum(axis=1)
    slots["speed"][which] = level_speed(slots["level"][which]) * slots["ball_speed"][which]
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
    offset, y, half = slots["ball_x"] - slots["paddle_x"], slots["ball_y"], slots["paddle_width"] / 2
    in_reach = (abs(offset) <= half + c.RADIUS) & (y >= c.CATCH_TOP) & (y <= c.CATCH_BOTTOM)
    caught = flying & (slots["ball_vy"] > 0) & in_reach
    vy = -slots["ball_vy"][caught]
    vx = offset[caught] / half[caught] * abs(vy) * c.DEFLECTION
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
    slots["score"][slot] += c.POINTS * slots["wall"][slot, brick].astype(np.int64) * slots["level"][slot]
