"""Counting keywords and weighing the evidence about them."""
