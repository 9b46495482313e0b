"""The kernel form of the interaction prior: an additive Gaussian process for small tables.

`basis` turns predictors into features, `additive` turns features into a kernel, and `tuning` and
`search` find the kernel's weights. Start reading at `learner`.
"""
