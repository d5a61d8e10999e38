"""How like real cut-outs a set of sprites is."""
