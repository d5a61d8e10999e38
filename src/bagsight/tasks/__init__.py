"""What the commands do with a trained model, and with the labels that it learns from."""
