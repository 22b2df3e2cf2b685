"""Settings and a table in, a model out."""
