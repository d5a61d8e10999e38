"""The demo's simulated bags."""
