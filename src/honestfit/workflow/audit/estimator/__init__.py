"""The `audit_estimator` job, in which the user's own estimator gets the headline."""
