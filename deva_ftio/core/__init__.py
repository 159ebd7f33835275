"""The types and rules that every other folder builds on. It reads no file of the user's."""
