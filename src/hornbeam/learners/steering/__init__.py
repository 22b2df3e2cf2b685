"""What a user imposes on a tree: forced splits, and the parts from which edits are made."""
