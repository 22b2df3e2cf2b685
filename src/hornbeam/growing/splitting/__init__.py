"""The criteria, and the searches for a node's best split."""
