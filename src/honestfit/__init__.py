"""The R² you will really get."""
