"""The lexicon: its stored form, and the counting, classifying and training that make it."""
