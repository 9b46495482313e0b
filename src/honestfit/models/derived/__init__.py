"""Learners that give another learner calendar parts and pooled categories as predictors."""
