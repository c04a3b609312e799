"""The words of the models of counts."""
