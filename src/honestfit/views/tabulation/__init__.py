"""Results laid out as tables of formatted cells, for any renderer."""
