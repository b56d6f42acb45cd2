"""Studies: questions answered with the baselines and the scorer together."""
