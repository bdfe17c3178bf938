"""Models for one installation, fitted to recordings made there."""
