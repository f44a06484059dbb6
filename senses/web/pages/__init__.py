"""The views of the web page. Each asks `Store`, and hands the rows to a template."""
