"""Transformer encoders: their files, their pieces, and running them with ONNX Runtime."""
