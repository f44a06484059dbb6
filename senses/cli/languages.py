"""The command that loads another language's words."""
