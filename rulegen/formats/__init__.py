"""Rules as text: the rule-file reader, and the rule-file, Python and SQL writers."""
