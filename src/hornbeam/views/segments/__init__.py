"""A tree as a table of segments: on screen, as a frame, and as a workbook."""
