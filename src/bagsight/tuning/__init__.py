"""The study of the synthetic-to-real ratio. The only importer of Optuna."""
