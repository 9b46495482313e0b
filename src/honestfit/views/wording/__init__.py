"""Every verdict, worded once from the numbers, for the terminal, notebook, figures and report."""
