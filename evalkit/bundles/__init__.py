"""A board as a bundle for Codabench or EvalAI, which score with the kit's own code."""
