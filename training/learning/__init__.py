"""From scenes to an ONNX file: the network, its objective, fitting and export."""
