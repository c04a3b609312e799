"""Frames, files and streams, each seen as chunks of rows."""
