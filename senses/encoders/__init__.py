"""Transformer encoders: their files, their pieces, and running them with ONNX Runtime."""

import os

# ONNX Runtime would otherwise keep an id for the device, and report its use to Microsoft. It reads
# this as it starts, which is before its own `disable_telemetry_events` could be called.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
