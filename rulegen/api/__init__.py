"""The public classes and functions, which join the stages below them."""
