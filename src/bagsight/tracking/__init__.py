"""Runs, the registry and the served model. The only importer of MLflow."""
