"""Scans on disk: formats, decoding, crop, twins and the split."""
