"""What is to be shown, with unrounded numbers and no file format."""
