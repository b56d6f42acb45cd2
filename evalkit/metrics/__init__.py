"""Metrics as pure functions: from items to statistics, and from their sums to a number."""
