"""Growing, improving and refitting candidate trees on binned rows with soft labels, as AutoTree does."""
