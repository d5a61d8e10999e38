import errno
import os
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from builders import PARAMS, write
from detector_builders import small_training

from bagsight.checkpoints import Checkpoint, SavedValues
from bagsight.errors import BagsightError
from bagsight.synthesis.generators.cyclegan import Cyclegan
from bagsight.synthesis.generators.dcgan import Dcgan
from bagsight.tracking.loss_curve import LossCurve
from bagsight.training.resuming import identify, stage_checkpoints
from bagsight.workspace.before_stage import drop_recorded_checkpoints
from bagsight.workspace.layout import CHECKPOINTS

STEPS = 9
EVERY_STEP = PARAMS.model_copy(update={"compute": PARAMS.compute.model_copy(update={"checkpoint_seconds": 0})})
CANVASES = np.random.default_rng(0).integers(0, 256, (2, 7, 32, 32, 3), np.uint8)


@pytest.fixture(autouse=True)
def in_an_empty_folder_on_the_cpu(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)


def detector(folder, checkpoint):
    network, steps = small_training(folder, STEPS, checkpoint=checkpoint, mining_rounds=2)
    return [network], steps


def dcgan(_, checkpoint):
    gan = Dcgan(PARAMS.dcgan.model_copy(update={"iterations": STEPS}), seed=0, classes=2)
    return [gan.generator, gan.discriminator, gan.sampler], gan.train(CANVASES, checkpoint)


def cyclegan(_, checkpoint):
    gan = Cyclegan(PARAMS.cyclegan.model_copy(update={"iterations": STEPS, "size_px": 32}), seed=0)
    networks = [gan.to_xray, gan.to_photo, gan.xray_discriminator, gan.photo_discriminator, gan.translator]
    return networks, gan.train(*CANVASES, checkpoint)


def train(make, identity, logged, until=None, spoil=lambda networks: None):
    """Returns the steps that were taken, and the weights."""
    run = SimpleNamespace(
        log_metrics=lambda losses, step: logged.append((step, losses)), last_step=lambda _: len(logged)
    )
    taken = []
    with stage_checkpoints("stage", identity, EVERY_STEP) as checkpoints:
        checkpoint = checkpoints.open("Training")
        curve = checkpoint.keep("curve", LossCurve(run, STEPS))
        networks, steps = make(Path(), checkpoint)
        spoil(networks)
        for step, losses in steps:
            curve.add(step, losses)
            taken.append(step)
            if step == until:
                break
    return taken, [network.state_dict() for network in networks]


@pytest.mark.parametrize("make", [detector, dcgan, cyclegan])
def test_resumed_training_has_the_weights_and_the_curve_of_unbroken_training(make):
    curve, logged = [], []
    _, unbroken = train(make, "unbroken", curve)
    # The detector mines before steps 4 and 7.
    for until, first in ((2, 1), (4, 2), (6, 4), (None, 6)):
        taken, resumed = train(make, "broken", logged, until, spoil=lambda _, count=until or 1: torch.rand(count))
        assert taken[0] == first
    torch.testing.assert_close(resumed, unbroken, rtol=0, atol=0)
    assert logged == curve


def test_a_checkpoint_of_other_params_or_data_is_not_used(tmp_path, capsys):
    data = write(tmp_path / "data/scans.parquet", "monday").parent
    first = identify("dcgan", PARAMS, ["dcgan"], [data])
    assert identify("dcgan", EVERY_STEP, ["dcgan"], [data]) == first
    longer = PARAMS.model_copy(update={"dcgan": PARAMS.dcgan.model_copy(update={"iterations": 7})})
    others = [identify("dcgan", each, ["dcgan"], [data]) for each in (longer, PARAMS.model_copy(update={"seed": 1}))]
    write(data / "scans.parquet", "tuesday")
    for identity in (first, *others, identify("dcgan", PARAMS, ["dcgan"], [data])):
        assert train(dcgan, identity, [], until=3)[0] == [1, 2, 3]
    assert capsys.readouterr().err.count("other params, data or code") == 3
    assert len(list((CHECKPOINTS / "stage").iterdir())) == 1


def test_a_full_disk_leaves_the_last_checkpoint_whole(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    checkpoint = Checkpoint(file=(file := tmp_path / "state.pt"))
    notes = checkpoint.keep("notes", SavedValues())
    with pytest.raises(OSError, match=r"No space left on device: .*state\.pt"):
        for step in checkpoint.remaining_steps(2):
            notes["best"] = step / 2
            if step == 2:
                monkeypatch.setattr(os, "fsync", full)
    assert Checkpoint(file=file).state == {"step": 1, "notes": {"best": 0.5}}
    assert list(tmp_path.iterdir()) == [file]


@pytest.mark.parametrize("damage", [lambda _: b"", lambda data: data[: len(data) // 2], lambda _: b"some text"])
def test_a_damaged_checkpoint_is_named_and_training_starts_again(damage, capsys):
    train(dcgan, "same", [], until=3)
    [file] = CHECKPOINTS.rglob("*.pt")
    file.write_bytes(damage(file.read_bytes()))
    assert train(dcgan, "same", [], until=1)[0] == [1]
    assert f"{file} is damaged" in capsys.readouterr().err


def test_a_finished_stage_keeps_its_checkpoint_until_dvc_has_recorded_it(tmp_path):
    lock = write(tmp_path / "dvc.lock", "")
    os.utime(lock, (0, 0))
    train(dcgan, "same", [])
    drop_recorded_checkpoints(tmp_path)
    assert train(dcgan, "same", [])[0] == []
    lock.touch()
    drop_recorded_checkpoints(tmp_path)
    assert list(CHECKPOINTS.rglob("*.pt")) == []


def test_a_loss_that_is_not_finite_names_its_part_and_its_scans_and_is_not_saved():
    def spoil(networks):
        networks[0].refiner.predictor.bias.data.fill_(np.nan)

    with pytest.raises(BagsightError, match=r"(?s)loss_proposal_score.*not finite at step 1.*learning_rate.*3\.png"):
        train(detector, "same", [], spoil=spoil)
    assert list(CHECKPOINTS.rglob("*.pt")) == []
