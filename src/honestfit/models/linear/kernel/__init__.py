"""The route for designs with at least as many columns as rows, through the kernel XXᵀ."""
