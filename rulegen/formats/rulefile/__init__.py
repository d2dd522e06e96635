"""The rule file: reader.py turns its text into the model, and writer.py turns it back."""
