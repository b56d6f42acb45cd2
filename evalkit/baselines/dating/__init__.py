"""Baselines for dating."""
