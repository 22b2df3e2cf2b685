"""From frames, arrays and text to the values of a column."""
