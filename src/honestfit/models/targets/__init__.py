"""Learners that adapt another learner to the range of a target, its shape, or a loss."""
