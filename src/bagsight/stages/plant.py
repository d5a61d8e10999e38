"""Make the planted-threat tests of the validation and the test split, each from its own scans alone."""

from ..params.sections import Params
from ..progress import say, warn
from ..scans.manifest import THREAT, Manifest
from ..scans.pixels.drawing import grid, with_boxes
from ..synthesis.compose.planting import plant
from ..synthesis.cutouts.harmless import harmless_objects
from ..synthesis.cutouts.patches import boxes_with_scans, read_patches
from ..synthesis.cutouts.segmentation.segmenter import Segmenter, load_segmenter
from ..synthesis.cutouts.threats import choose_boxes, cut_out
from ..synthesis.physics.colour_table import ColourTable, load_colour_table
from ..synthesis.sprites import HARMLESS, Sprite
from ..workspace.layout import CUTOUTS
from ..workspace.manifests import stage_manifest
from ..workspace.outputs import stage_outputs

SHOWN = 12
MAX_BOXES_A_CLASS = 500


def run(params: Params) -> None:
    manifest, segmenter, colours = stage_manifest("split", params), load_segmenter(CUTOUTS), load_colour_table(CUTOUTS)
    with stage_outputs("plant", manifest.simulated) as out:
        for name in ("val", "test"):
            split = manifest.of_split(name)
            sprites = own_objects(split, segmenter, colours)
            cutouts = [sprite for sprite in sprites if sprite.label != HARMLESS]
            # The split's seed, so that runs with other seeds take the same test.
            planted = plant(split, sprites, params.planting.threats, colours, params.split.seed, out.files / name)
            planted.save(out.files / name)
            paths = planted.scans.path[:: max(len(planted.scans) // SHOWN, 1)][:SHOWN]
            grid([with_boxes(planted, path, 360) for path in paths], 4, 360).save(out.plots / f"{name}.png")
            threats = int((planted.scans.status == THREAT).sum())
            out.metrics[name] = {"cutouts": len(cutouts), "threats": threats, "harmless": len(planted.scans) - threats}
            say(f"{name}: {threats:,} threats planted, from {len(cutouts):,} cut-outs.")
            if not threats and manifest.has_boxes:
                warn(
                    f"the {name} split has no clean cut-out that fits in one of its bags, so blind spots go unmeasured."
                )


def own_objects(split: Manifest, segmenter: Segmenter, colours: ColourTable) -> list[Sprite]:
    """The split's cut-outs and, if it has any, its harmless objects."""
    patches = read_patches(split, choose_boxes(boxes_with_scans(split), MAX_BOXES_A_CLASS))
    cutouts, _ = cut_out(patches, segmenter.find, colours)
    return cutouts + harmless_objects(split, colours) if cutouts else []
