"""From a table to a scored model, and from a model to answers. The command line and `hornbeam.fit` both call this."""
