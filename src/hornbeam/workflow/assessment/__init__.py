"""Scores and importances from rows that a model could not have known."""
