"""Units, imagined cases and restrictions: what every analysis asks of a fit."""
