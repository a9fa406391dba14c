"""Baseline triage, the verdict, and evidence for the reviewer."""
