"""Carrying a public live feed into a topic."""
