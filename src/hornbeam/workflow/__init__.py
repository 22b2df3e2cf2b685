"""From a table to a scored model: the steps that the command line and `hornbeam.fit` share."""
