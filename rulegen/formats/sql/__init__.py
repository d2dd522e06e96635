"""Rules as SQL. writer.py lays a query out from a row of dialects.py."""
