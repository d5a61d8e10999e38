"""The Faster R-CNN: network, data loading, training and inference."""
