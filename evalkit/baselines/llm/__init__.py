"""The `llm` recipe: an instruction model, on this machine or behind an endpoint that the user names."""
