"""The words of the models of several categories."""
