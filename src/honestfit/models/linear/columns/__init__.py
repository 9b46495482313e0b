"""The route for designs with fewer columns than rows, through XᵀX or a QR factorisation."""
