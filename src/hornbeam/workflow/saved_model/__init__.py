"""What is done with a fitted model: answers, scores, segments, tables of splits and exports."""
