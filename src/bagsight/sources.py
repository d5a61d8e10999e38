"""Where the threats in synthetic scans come from."""

REAL, GENERATED, TRANSLATED = "real", "generated", "translated"
# Each source but the real cut-outs has a stage, which leaves a class's sprites in outputs/<stage>/<class>/.
GENERATOR_STAGES = {GENERATED: "dcgan", TRANSLATED: "cyclegan"}
# It leaves a GAN for all classes in outputs/<this>/<stage>/.
SHARED_GAN = "shared_gan"
SOURCES = (REAL, *GENERATOR_STAGES)
# Photos that are made into steel by rule, in the stage `photos`. They are pasted in training, and in no synthetic scan.
MODELLED = "modelled"
# Real threats with the clutter that lies on them. Training takes them from its own scans.
CARRIED = "carried"
# The others are made.
FROM_SCANS = (REAL, CARRIED)
PASTED_SOURCES = (*SOURCES, MODELLED, CARRIED)
