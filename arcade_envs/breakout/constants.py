"""Breakout's measurements, in pixels and frames. y grows downwards."""

import numpy as np

NOOP, FIRE, RIGHT, LEFT = range(4)
ACTION_MEANINGS = ("NOOP", "FIRE", "RIGHT", "LEFT")

WIDTH, HEIGHT = 480, 580
BAR_HEIGHT = 56
FRAMES_A_SECOND = 60

PADDLE_WIDTH, PADDLE_HEIGHT = 80, 12
PADDLE_TOP = 544
PADDLE_SPEED = 7
PADDLE_START = WIDTH / 2

RADIUS = 8
BALL_MIN_X, BALL_MAX_X = float(RADIUS), float(WIDTH - RADIUS)
BALL_MIN_Y = float(BAR_HEIGHT + RADIUS)
LOST_Y = float(HEIGHT + RADIUS)
WAITING_Y = 534.0

# The paddle returns a falling ball that touches it between these heights, and lifts it to REBOUND_Y.
CATCH_TOP, CATCH_BOTTOM = float(PADDLE_TOP - RADIUS), float(PADDLE_TOP + PADDLE_HEIGHT)
REBOUND_Y = 535.0
DEFLECTION = 1.4
SPEED_CAP = 1.5  # times the level's speed

FIRST_SPEED, SPEED_A_LEVEL, TOP_SPEED = 4.5, 0.4, 9.0

# At the most, the ball then moves 18 down and 27 across in a frame. The paddle's box is 20 high and at least
# 36 wide, and moves by 7; a brick's is 34 by 65. So the ball cannot step over either.
PADDLE_WIDTHS, BALL_SPEEDS = (20, WIDTH), (0.25, 2)

ROWS, COLS = 6, 8
BRICK_WIDTH, BRICK_HEIGHT = 49, 18
BRICKS_LEFT, BRICKS_TOP = 20, 76
COL_PITCH, ROW_PITCH = 55, 24
BRICKS_BOTTOM = BRICKS_TOP + ROW_PITCH * (ROWS - 1) + BRICK_HEIGHT
HIT_POINTS = np.array([13, 11, 7, 5, 3, 2])
FULL_BRICKS = HIT_POINTS.repeat(COLS).astype(np.uint8)
"""The classic wall's hit points, row by row."""
MOST_HIT_POINTS = 13
TOUGHNESS = (1, 3, 5, 7, 10, 12)
"""The least hit points of each class of brick. A class has one colour."""
POINTS = 10  # a hit scores this, times the brick's starting hit points, times the level
