"""Editing a saved tree: each edit with its notices, the command that makes several, and the scores around them."""
