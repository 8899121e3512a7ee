"""Deciding from its features whether a keyword is unambiguous."""
