"""Arguments, printing and exit codes. The logic lives below, in `rulegen.api`."""
