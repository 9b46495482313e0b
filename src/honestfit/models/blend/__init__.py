"""A weighted average of the prior, a network, trees and neighbours, weighed on held-out rows."""
