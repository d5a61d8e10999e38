"""What runs a trained network: PyTorch, OpenVINO or, once it is exported, ONNX Runtime."""
