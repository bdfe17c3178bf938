"""Alerts, known sources and motion, measured on seeded scenes whose truth is known."""
