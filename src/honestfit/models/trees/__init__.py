"""Gradient-boosted trees (Friedman, 2001), grown on histograms with randomised cuts."""
