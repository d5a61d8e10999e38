"""Fetch the model that training goes on from.

The champion is no input of this stage, so a promotion leaves nothing to do. Its output is one of training's, so DVC
keeps the very weights that a run started from.
"""

from dataclasses import asdict

from ..files import write_json
from ..params.sections import Params
from ..progress import say
from ..tracking.store.location import real_workspace, store_exists
from ..workspace.outputs import Outputs, split_is_simulated, stage_outputs
from ..workspace.warm_start import PLAN_FILE, WarmStart

COLD = "Training starts cold: {}."


def run(params: Params) -> None:
    with stage_outputs("warm_start", split_is_simulated()) as out:
        plan, sentence = _plan(params, out)
        # Without the reason, so that another reason for a cold start trains nothing.
        write_json(out.files / PLAN_FILE, plan and asdict(plan))
        out.metrics = {"warm": bool(plan), "reason": sentence}
    say(sentence)


def _plan(params: Params, out: Outputs) -> tuple[WarmStart | None, str]:
    if not params.warm_start.enabled:
        return None, COLD.format("warm_start.enabled is false")
    if not store_exists(real_workspace()):
        return None, COLD.format("there is no champion yet")

    from ..training.starting_model import ColdStart, fetch_start
    from ..workspace.manifests import training_manifest

    try:
        return fetch_start(training_manifest(params), params, out.files)
    except ColdStart as reason:
        return None, COLD.format(reason)
