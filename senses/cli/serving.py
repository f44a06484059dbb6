"""The command that serves the HTTP API and the web page."""
