"""Fitting classifiers with scikit-learn, and taking the result out as plain data."""
