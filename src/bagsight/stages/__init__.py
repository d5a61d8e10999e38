"""One module for each DVC stage: read the inputs, call the library, write the outputs."""
