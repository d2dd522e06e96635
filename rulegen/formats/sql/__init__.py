"""Rules as SQL. writer.py lays a query out, and dialects/ holds what differs by engine."""
