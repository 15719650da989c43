"""Helpers that run perfloom and write the files that it reads."""
