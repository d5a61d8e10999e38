"""Masks from boxes alone."""
