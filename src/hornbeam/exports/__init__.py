"""A model as SQL, Python or ONNX that answers exactly as it does."""
