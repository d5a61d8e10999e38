import errno
import os
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from builders import PARAMS, write
from detector_builders import small_training

from bagsight.checkpoints import Checkpoint, Notes
from bagsight.errors import BagsightError
from bagsight.stages.gans import GanTraining
from bagsight.stages.resuming import identify, keeping
from bagsight.synthesis.cyclegan import Cyclegan
from bagsight.synthesis.dcgan import Dcgan
from bagsight.tracking.runs import LossCurve
from bagsight.workspace.layout import CHECKPOINTS
from bagsight.workspace.upkeep import drop_recorded_checkpoints

STEPS = 9
EVERY_STEP = PARAMS.model_copy(update={"compute": PARAMS.compute.model_copy(update={"checkpoint_seconds": 0})})
CANVASES = np.random.default_rng(0).integers(0, 256, (2, 7, 32, 32, 3), np.uint8)


@pytest.fixture(autouse=True)
def in_an_empty_folder_on_the_cpu(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)


def detector(folder):
    return small_training(folder, STEPS, mining_rounds=2)


def dcgan(_):
    gan = Dcgan(PARAMS.dcgan.model_copy(update={"iterations": STEPS}), seed=0)
    return GanTraining(gan.parts, STEPS, partial(gan.train, CANVASES[0]))


def cyclegan(_):
    gan = Cyclegan(PARAMS.cyclegan.model_copy(update={"iterations": STEPS, "size_px": 32}), seed=0)
    return GanTraining(gan.parts, STEPS, partial(gan.train, *CANVASES))


def train(training, identity, logged, until=None):
    """Returns the steps that were taken."""
    run = SimpleNamespace(
        log_metrics=lambda losses, step: logged.append((step, losses)), last_step=lambda _: len(logged)
    )
    taken = []
    with keeping("stage", identity, EVERY_STEP) as kept:
        for step in kept.steps("Training", training, LossCurve(run, STEPS)):
            taken.append(step)
            if step == until:
                break
    return taken


def weights(training):
    return [part.state_dict() for part in training.parts.values() if isinstance(part, torch.nn.Module)]


@pytest.mark.parametrize("make", [detector, dcgan, cyclegan])
def test_resumed_training_has_the_weights_and_the_curve_of_unbroken_training(make, tmp_path):
    unbroken, curve = make(tmp_path), []
    train(unbroken, "unbroken", curve)
    logged = []
    # The detector mines before steps 4 and 7.
    for until, first in ((2, 1), (4, 2), (6, 4), (None, 6)):
        resumed = make(tmp_path)
        torch.rand(until or 1)
        assert train(resumed, "broken", logged, until)[0] == first
    torch.testing.assert_close(weights(resumed), weights(unbroken), rtol=0, atol=0)
    assert logged == curve


def test_a_checkpoint_of_other_params_or_data_is_not_used(tmp_path, capsys):
    data = write(tmp_path / "data/scans.parquet", "monday").parent
    first = identify(PARAMS, ["dcgan"], [data])
    assert identify(EVERY_STEP, ["dcgan"], [data]) == first
    longer = PARAMS.model_copy(update={"dcgan": PARAMS.dcgan.model_copy(update={"iterations": 7})})
    others = [identify(each, ["dcgan"], [data]) for each in (longer, PARAMS.model_copy(update={"seed": 1}))]
    write(data / "scans.parquet", "tuesday")
    for identity in (first, *others, identify(PARAMS, ["dcgan"], [data])):
        assert train(dcgan(None), identity, [], until=3) == [1, 2, 3]
    assert capsys.readouterr().err.count("other params, data or code") == 3
    assert len(list((CHECKPOINTS / "stage").iterdir())) == 1


def test_a_full_disk_leaves_the_last_checkpoint_whole(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    checkpoint = Checkpoint(tmp_path / "state.pt", 0)
    checkpoint.write(1, {"notes": Notes(best=0.5)})
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=r"No space left on device: .*state\.pt"):
        checkpoint.write(2, {"notes": Notes(best=0.6)})
    assert checkpoint.read() == {"step": 1, "notes": {"best": 0.5}}
    assert list(tmp_path.iterdir()) == [checkpoint.path]


@pytest.mark.parametrize("damage", [lambda _: b"", lambda data: data[: len(data) // 2], lambda _: b"some text"])
def test_a_damaged_checkpoint_is_named_and_training_starts_again(damage, capsys):
    train(dcgan(None), "same", [], until=3)
    [file] = CHECKPOINTS.rglob("*.pt")
    file.write_bytes(damage(file.read_bytes()))
    assert train(dcgan(None), "same", [], until=1) == [1]
    assert f"{file} is damaged" in capsys.readouterr().err


def test_a_finished_stage_keeps_its_checkpoint_until_dvc_has_recorded_it(tmp_path):
    lock = write(tmp_path / "dvc.lock", "")
    os.utime(lock, (0, 0))
    train(dcgan(None), "same", [])
    drop_recorded_checkpoints(tmp_path)
    assert train(dcgan(None), "same", []) == []
    lock.touch()
    drop_recorded_checkpoints(tmp_path)
    assert list(CHECKPOINTS.rglob("*.pt")) == []


def test_a_loss_that_is_not_finite_names_its_part_and_its_scans_and_is_not_saved(tmp_path):
    training = detector(tmp_path)
    training.network.roi_heads.box_predictor.cls_score.bias.data.fill_(np.nan)
    with pytest.raises(BagsightError, match=r"(?s)loss_classifier.*not finite at step 1.*learning_rate.*3\.png"):
        train(training, "same", [])
    assert list(CHECKPOINTS.rglob("*.pt")) == []
