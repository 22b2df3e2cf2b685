"""A model as SQL, Python, PMML or ONNX that answers exactly as it does."""
