"""Fitted trees, and how a row finds its answer."""
