"""The words and fields of one row's explanation, for a tree and for a forest."""
