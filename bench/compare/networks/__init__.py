"""Whole networks as ONNX models, for the networks suite and the provider's tests."""
