"""One way in and one way out for files. Nothing here knows about tasks."""
