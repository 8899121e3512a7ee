"""Readers of the files and feeds that users have."""
