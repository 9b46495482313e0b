"""Results as text, figures and reports. Views compute no statistics."""
