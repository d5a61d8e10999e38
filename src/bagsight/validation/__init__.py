"""Expectation suites. The only importer of Great Expectations."""
