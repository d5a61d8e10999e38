"""Cut the training split's threats out by their masks."""

from typing import Any

from ..parallel import map_in_threads
from ..params import Params
from ..progress import say, warn
from ..report.pictures import grid
from ..scans.crop import whiten
from ..scans.decoding import read_image
from ..scans.masks import decode_mask
from ..synthesis.cutouts import cut_out
from ..synthesis.sprites import save_index, save_png
from ..tracking.runs import start_run
from .outputs import stage_manifest, stage_outputs

SHOWN = 32


def run(params: Params) -> None:
    manifest = stage_manifest("split", params)
    train = manifest.of_split("train")
    masked = train.boxes.dropna(subset="mask").merge(train.scans[["path", "hash", "pixel_hash"]], on="path")
    # In order of their hashes, so that a new batch changes only the cut-outs that it has to.
    masked = masked.sort_values(["hash", "mask"]).drop_duplicates(["pixel_hash", "mask"])
    masked = masked.groupby("label").head(params.cutouts.max_per_class)
    masked = masked.assign(
        file=masked.label + "/" + masked.hash + "-" + masked.groupby("hash").cumcount().astype(str) + ".png"
    )

    with stage_outputs("cutouts", manifest.simulated) as out, start_run("cutouts", params, manifest, "cutouts") as run:

        def cut(box: Any) -> dict[str, object] | None:
            whitened = whiten(read_image(train.root / box.path))
            sprite = cut_out(whitened, decode_mask(box.mask, whitened.shape[1], whitened.shape[0]))
            if sprite is None:
                return None
            save_png(out.files / box.file, sprite)
            return {
                "file": box.file,
                "label": box.label,
                "source": "real",
                "from_scan": box.hash,
                "length_px": sprite.shape[1],
            }

        rows = [row for row in map_in_threads(cut, list(masked.itertuples()), "Cutting out threats") if row]
        save_index(out.files, rows)
        counts = {}
        for label in params.classes.keep:
            files = [out.files / str(row["file"]) for row in rows if row["label"] == label]
            counts[label] = len(files)
            if files:
                grid([read_image(file) for file in files[:SHOWN]], 8, 120).save(out.plots / f"{label}.png")
        out.metrics = {"cutouts": counts}
        run.log_metrics(out.metrics)
        run.log_folder(out.plots)

    say("Cut-outs: " + ", ".join(f"{label} {count:,}" for label, count in counts.items()))
    if without := [label for label, count in counts.items() if not count]:
        warn(f"no training scan has a mask of {', '.join(without)}, so synthetic scans will not show them.")
