"""How good a model is: one evaluation for every family."""
