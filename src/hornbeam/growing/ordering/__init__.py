"""A node's rows in the order of one column: sorted lists, histograms and screening."""
