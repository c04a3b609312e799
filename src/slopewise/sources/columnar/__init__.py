"""Parquet and Arrow files, and Polars lazy frames."""
