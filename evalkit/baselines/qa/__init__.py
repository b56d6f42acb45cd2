"""Baselines for attribute QA."""
