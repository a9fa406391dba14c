"""Summaries of weather station logs."""
