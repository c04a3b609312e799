"""What all the models that are fitted by reweighting share."""
