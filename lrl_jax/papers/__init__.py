"""The two papers: their experiments, their published values, and verdicts on their claims."""
