"""Rules as a Python module that stands alone. Start at writer.py."""
