"""What is handed over as a file: the HTML report, and pictures."""
