"""Entities: the things that a crawl and tables of known things name, and the readings of each name."""
