"""The column form of the interaction prior, which fits large tables through explicit columns.

A factor is a function of one predictor (`factors`), and a block is a product of factors with one
column for each node of its grid (`blocks`). `search` adds the blocks that pass a score test,
`variances` gives each block a prior variance, and `passes` refits on every row. Start reading at
`learner`.
"""
