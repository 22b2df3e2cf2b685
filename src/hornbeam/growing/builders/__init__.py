"""The loops that grow whole trees, and the scheduler that shares them among threads."""
