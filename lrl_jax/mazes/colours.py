"""The colours of a maze, from Okabe and Ito's palette, which colour-blind readers can tell apart."""

import numpy as np

FREE = (255, 255, 255)
WALL = (58, 58, 58)
GOAL = (0, 158, 115)
PIT = (213, 94, 0)
START = (240, 228, 66)
AGENT = (0, 114, 178)

BY_KIND = np.array([FREE, WALL, GOAL, PIT], np.uint8)
"""Indexed by `Cell`."""
