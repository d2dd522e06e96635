"""Bounds on what rulegen can take. Input past a MAX is refused at once."""

MAX_RULE_FILE_BYTES = 64 * 2**20
MAX_COLUMNS = 20_000
MAX_CLASSES = 1_000

EXACT_INTEGERS = 2**53  # a double holds every integer up to this
