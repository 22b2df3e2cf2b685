"""A model in ONNX."""
