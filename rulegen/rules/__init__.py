"""The frozen rule model, and what a user does with it: run, explain, evaluate, check, compare."""
