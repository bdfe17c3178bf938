"""Makes and measures the model that tells kinds of sound apart."""
