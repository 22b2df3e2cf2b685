"""What lets tools that were written for scikit-learn's trees read ours."""
