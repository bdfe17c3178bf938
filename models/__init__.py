"""The shipped model, its trainable weights and the demo clip."""
