"""Linking: from the names in a post to the things that they mean."""
