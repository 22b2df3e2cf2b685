"""The parts of a diagram: which nodes it shows, the words on its cards and edges, and its legend."""
