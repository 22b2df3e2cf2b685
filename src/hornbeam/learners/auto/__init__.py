"""AutoTree: one ordinary tree that learns from a forest."""
