"""Runs queues of learners on every device."""
