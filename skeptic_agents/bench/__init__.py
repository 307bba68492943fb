"""Measures how often a skeptic is wrong, on labelled cases."""
