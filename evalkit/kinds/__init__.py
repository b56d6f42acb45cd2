"""Kinds of task. All that differs between them is in their own packages, behind `Kind`."""
