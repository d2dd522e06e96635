"""Growing and pruning trees. Each algorithm is a row of settings for one grower."""
