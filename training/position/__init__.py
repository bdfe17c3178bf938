"""Trains and evaluates the position stage."""
