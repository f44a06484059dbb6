"""PostgreSQL: the embedded server, connections, tables, and the SQL that users call."""
