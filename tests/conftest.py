"""Fixtures and hooks for every test."""

pytest_plugins = ["tests.engines", "tests.no_skips"]
