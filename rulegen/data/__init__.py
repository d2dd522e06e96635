"""From files to typed columns to bin codes."""
