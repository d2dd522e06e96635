"""Input past these limits is refused at once."""

MAX_RULE_FILE_BYTES = 64 * 2**20
MAX_COLUMNS = 20_000
MAX_CLASSES = 1_000
