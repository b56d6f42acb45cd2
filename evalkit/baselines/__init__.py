"""Reference systems. They see inputs without gold for the split that they predict."""
