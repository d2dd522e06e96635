"""Running the exports against the interpreter."""
