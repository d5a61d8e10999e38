"""Train one arm of the ablation with one seed, and run it on the test split. It registers nothing."""

from functools import partial

from ..ablation.arms import ARMS, DEFAULT
from ..ablation.plan import arm_folder, load_ablation
from ..evaluation.evaluation import at_a_glance, evaluate
from ..evaluation.held_out import detect_held_out
from ..evaluation.summaries import describe_headline
from ..files import building, write_json
from ..params.sections import Params
from ..progress import say, warn
from ..tracking.loss_curve import LossCurve
from ..training.choice_file import chosen_mix
from ..training.resuming import stage_checkpoints
from ..training.setup import TrainingSetup
from ..workspace.held_out import load_held_out
from ..workspace.manifests import marked


def run(params: Params, name: str, seed: str) -> None:
    ablation = load_ablation()
    arm = ARMS[name]
    settings, mix = (params.detector, chosen_mix()) if name == DEFAULT else arm.recipe(params.detector, ablation.ratio)
    family = settings.family if name == DEFAULT else ablation.family or settings.family
    settings = settings.model_copy(update={"family": family, "steps": ablation.steps, "epochs": None})
    params = params.model_copy(update={"seed": int(seed), "detector": settings})
    setup = TrainingSetup(params, unmixed=name != DEFAULT)
    test = load_held_out(setup.manifest, "test").without_harmless()

    sources = [each for each in mix.scans_by_source if each not in setup.pools.synthetic]
    lacking = [f"synthetic scans with {each} threats alone" for each in sources]
    if arm.benign and setup.manifest.of_split("train").benign().scans.empty:
        lacking.append("benign training scans")
    if lacking:
        warn(f"{arm.title} is not run: there are no {' and no '.join(lacking)}.")
        with building(arm_folder(name, params.seed)) as out:
            return write_json(out / "validation.json", None)

    network, run_name = setup.new_network(), f"ablation-{name}-seed-{seed}"
    with (
        stage_checkpoints(run_name, setup.identity("ablation_arm", more=mix), params) as checkpoints,
        building(arm_folder(name, params.seed)) as out,
        checkpoints.start_run(run_name, setup.manifest, "detector") as run,
    ):
        run.log_params({"arm": arm.title, **mix.as_params()})
        checkpoint = checkpoints.open(arm.title)
        curve = checkpoint.keep("curve", LossCurve(run, ablation.steps))
        curve.add_all(setup.train(network, mix, ablation.steps, params.seed, checkpoint))
        detector = setup.quick_detector(network)
        measures = setup.validate(detector)
        detections = detect_held_out(partial(setup.detect, detector), test, measures.threshold, "Testing")
        evaluation = evaluate(test, detections, params.classes.keep)
        detections.save(out)
        write_json(out / "validation.json", measures.accuracy_and_rates())
        validated = {"objective": measures.objective(), "map50": measures.mean("ap50")}
        run.log_metrics({"val": validated, "test": at_a_glance(evaluation.headline())}, ablation.steps)
        run.log_json(evaluation.as_json(), "test/results.json")
    return say(f"{marked(f'{arm.title}, seed {seed}, on the test split', test.real)}:\n{describe_headline(evaluation)}")
