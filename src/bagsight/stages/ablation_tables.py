"""Gather the ablation's arms into the paper's tables."""

from statistics import fmean

from ..detector.arms import ARMS, CONTRASTS
from ..evaluation.evidence import weigh
from ..evaluation.seeds import Seeds, seed_variances
from ..files import building, read_json
from ..params import Params
from ..progress import say
from ..report.ablation import TABLES_FILE, write_ablation
from ..tracking.runs import start_run
from ..workspace.layout import ABLATION
from .ablation_plan import arm_folder, load_ablation
from .held_out import held_out, load_findings
from .outputs import stage_manifest


def run(params: Params) -> None:
    ablation, test = load_ablation(), held_out("test", params).without_harmless()
    arms, validation, not_run = {}, {}, []
    for name, seeds in ablation.seeds_by_arm().items():
        folders, title = [arm_folder(name, seed) for seed in seeds], ARMS[name].title
        measured = [read_json(folder / "validation.json") for folder in folders]
        if not all(measured):
            not_run.append(title)
            continue
        arms[title] = Seeds([weigh(test, load_findings(folder), params.classes.keep).resampled for folder in folders])
        validation[title] = fmean(each["map50_measurable"] or each["map50"] or 0 for each in measured)
    pairs = [(ARMS[a].title, ARMS[b].title) for a, b in [*((name, "base") for name in ARMS), *CONTRASTS] if a != b]
    noise = seed_variances(list(arms.values()))
    gains = {(a, b): arms[a].gains_over(arms[b], noise) for a, b in pairs if a in arms and b in arms}

    with (
        building(ABLATION / "tables") as out,
        start_run("ablation-tables", params, stage_manifest("split", params)) as run,
    ):
        about = {"steps": ablation.steps, "simulated": test.real.simulated, "not_run": not_run}
        write_ablation(arms, gains, validation, noise, about, out)
        run.log_folder(out)
    say(f"The tables are in {ABLATION}/tables/{TABLES_FILE}")
