"""What all neural methods share: devices, pretrained models, and the training loop."""
