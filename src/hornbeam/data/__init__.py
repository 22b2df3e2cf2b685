"""Tables as the learners see them: column kinds, encoded values, ranks and folds."""
