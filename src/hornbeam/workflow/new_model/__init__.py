"""From a table to a new model: its settings, the fit or the search, and its event and cut-off."""
