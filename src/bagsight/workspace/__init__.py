"""A folder with the pipeline, its params and its data."""
