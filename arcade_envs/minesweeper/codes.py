"""What the numbers in a grid mean. 0 to 8 are open cells, which show their count of neighbouring mines."""

HIDDEN = 9
FLAG = 10
QUESTION = 11
EXPLODED = 12

REVEAL, MARK, CHORD = range(3)
"""The moves, in the order of their blocks of actions."""

FIRST_CLICKS = ("safe", "zero", "any")

MAX_SIDE = 4096
MAX_CELLS = 2**22
