"""Ways to prune a grown tree, and to graft subtrees on it."""
