"""Where the threats in synthetic scans come from."""

REAL, GENERATED, TRANSLATED = "real", "generated", "translated"
# Each source but the real cut-outs has a stage, which leaves a class's sprites in outputs/<stage>/<class>/.
GENERATOR_STAGES = {GENERATED: "dcgan", TRANSLATED: "cyclegan"}
SOURCES = (REAL, *GENERATOR_STAGES)
# Photos that are made into steel by rule, in the stage `photos`. They are pasted in training, and in no synthetic scan.
MODELLED = "modelled"
PASTED_SOURCES = (*SOURCES, MODELLED)
