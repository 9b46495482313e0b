"""Gradient-boosted regression trees."""
