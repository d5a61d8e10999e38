"""The measures of a detector, and the gate's decision."""
