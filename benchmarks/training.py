"""Our training beside a plain float32 torchvision loop that gets twice the time.

    python benchmarks/training.py WORKSPACE --steps 1500

The workspace must have run up to `tune`. Nothing is written to it.
"""

import argparse
import os
import time
from pathlib import Path
from unittest import mock

from plain_loop import train_plainly

from bagsight.detector import loading
from bagsight.detector.inference import Detector
from bagsight.detector.pytorch_runtime import PytorchRuntime
from bagsight.params import load_params
from bagsight.stages.fitting import Fitting, accuracy, chosen_mix


def train_ours(fitting, steps):
    """Returns the network, the seconds, and the loader's seconds of CPU. Decoding and mining count."""
    make_sample, loader = loading.make_sample, []

    def timed(*arguments):
        started = time.thread_time()
        sample = make_sample(*arguments)
        loader.append(time.thread_time() - started)
        return sample

    network, started = fitting.new_network(), time.monotonic()
    with mock.patch.object(loading, "make_sample", timed):
        list(fitting.training(network, chosen_mix(), steps, fitting.params.seed).steps())
    return network, time.monotonic() - started, loader


def describe(fitting, network):
    reached = accuracy(fitting.validate(Detector(fitting.spec, PytorchRuntime(network))))
    return "validation mAP50 {map50_measurable:.3f} ({map50:.3f} with rare classes), AUC {auc:.3f}".format(**reached)


def compare(fitting, network, seconds, loader, steps):
    print(f"Ours: {steps:,} steps in {seconds:.0f} s; {describe(fitting, network)}")
    last = sum(loader[-len(loader) // 10 :]) * 10
    print(
        f"The loader's CPU time: {sum(loader) / seconds:.1%} in all, {last / seconds:.1%} in the last tenth", flush=True
    )
    plain, plain_steps = train_plainly(fitting, chosen_mix(), 2 * seconds)
    print(f"Plain: {plain_steps:,} steps in {2 * seconds:.0f} s; {describe(fitting, plain)}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("--steps", type=int, help="Default: the workspace's detector.steps.")
    arguments = parser.parse_args()
    os.chdir(arguments.workspace)
    fitting = Fitting(load_params())
    steps = arguments.steps or fitting.params.detector.steps
    compare(fitting, *train_ours(fitting, steps), steps)


if __name__ == "__main__":
    main()
