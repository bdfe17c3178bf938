"""Collects labelled clips, in the layout that `ssde-train fit` reads."""
