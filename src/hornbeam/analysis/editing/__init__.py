"""Changing a fitted tree: a test, a leaf or new growth at one node, or new estimates at all of them."""
