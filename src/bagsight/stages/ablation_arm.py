"""Train one arm of the ablation with one seed, and run it on the test split. It registers nothing."""

from ..detector.arms import ARMS, DEFAULT
from ..detector.inference import Detector
from ..detector.pytorch_runtime import PytorchRuntime
from ..evaluation.evidence import Findings, weigh
from ..files import building, write_json
from ..params import Params
from ..progress import say, warn
from ..report.summaries import describe_headline
from ..tracking.runs import LossCurve
from .ablation_plan import arm_folder, load_ablation
from .fitting import Fitting, chosen_mix, mix_params, validation_metrics
from .held_out import held_out, save_findings
from .outputs import marked
from .resuming import keeping


def run(params: Params, name: str, seed: str) -> None:
    ablation = load_ablation()
    arm = ARMS[name]
    settings, mix = (params.detector, chosen_mix()) if name == DEFAULT else arm.recipe(params.detector, ablation.ratio)
    settings = settings.model_copy(update={"steps": ablation.steps, "epochs": None})
    params = params.model_copy(update={"seed": int(seed), "detector": settings})
    fitting, test = Fitting(params, unmixed=name != DEFAULT), held_out("test", params).without_harmless()

    if lacking := sorted(set(mix.shares) - set(fitting.pools.synthetic)):
        warn(f"{arm.title} is not run: there are no synthetic scans with {' or '.join(lacking)} threats alone.")
        with building(arm_folder(name, params.seed)) as out:
            return write_json(out / "validation.json", None)

    network, run_name = fitting.new_network(), f"ablation-{name}-seed-{seed}"
    with (
        keeping(run_name, fitting.identity(more=mix), params) as kept,
        building(arm_folder(name, params.seed)) as out,
        kept.start_run(run_name, fitting.manifest, "detector") as run,
    ):
        run.log_params({"arm": arm.title, **mix_params(mix)})
        training = fitting.training(network, mix, ablation.steps, params.seed)
        list(kept.steps(arm.title, training, LossCurve(run, ablation.steps)))
        draft = Detector(fitting.spec, PytorchRuntime(network, draft=True))
        measures = fitting.validate(draft)
        found = fitting.detect(draft, test.real, "Testing"), fitting.detect(draft, test.planted, "Planted")
        findings = Findings(*found, measures.threshold)
        evidence = weigh(test, findings, params.classes.keep)
        save_findings(findings, out)
        write_json(out / "validation.json", validation_metrics(measures)["val"])
        run.log_metrics({**validation_metrics(measures), "test": evidence.headline()}, ablation.steps)
    return say(f"{marked(f'{arm.title}, seed {seed}, on the test split', test.real)}:\n{describe_headline(evidence)}")
