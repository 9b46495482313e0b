"""A weighted average of the prior, trees and neighbours, weighed on out-of-fold predictions."""
