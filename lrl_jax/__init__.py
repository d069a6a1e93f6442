"""Lifelong reinforcement learning in mazes."""
