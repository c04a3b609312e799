"""The parts of a report, in APA style."""
