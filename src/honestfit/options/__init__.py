"""Every option, declared once for both its Python keyword and its command-line flag."""
