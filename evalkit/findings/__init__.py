"""A model at work on a user's own documents."""
