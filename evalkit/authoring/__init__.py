"""An organiser's own task: making it, checking it, and releasing it."""
