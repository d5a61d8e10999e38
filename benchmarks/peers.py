"""Scans a second: a workspace's detector, the Faster R-CNN of release 0.1.0, and YOLO26n, all in OpenVINO.

    ~/yolo/bin/yolo export model=yolo26n.yaml format=openvino imgsz=640
    python benchmarks/peers.py WORKSPACE yolo26n_openvino_model/yolo26n.xml

Times are without decoding, on the second pass over the validation scans. The peers have random weights, which take as
long as trained ones. Ultralytics is under the AGPL, so it runs in an environment of its own.
"""

import argparse
import os
import shutil
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import cv2
import openvino

from bagsight.detector.families import build_network, new_spec
from bagsight.detector.inference import load_detector
from bagsight.detector.runtimes.compiling import fastest_first
from bagsight.detector.spec import read_spec
from bagsight.params.loading import load_params
from bagsight.params.sections import DetectorParams
from bagsight.scans.pixels.decoding import read_image
from bagsight.workspace.layout import MODEL
from bagsight.workspace.manifests import stage_manifest

FIRST_RELEASE = DetectorParams(family="faster_rcnn", fpn_channels=64, proposals=64, scale=0.55, views=2)
YOLO_PX = 640
# A `threat_px` of 100 for the default's 130.
COARSER = 100 / 130


def detectors(yolo, scratch):
    spec, first = read_spec(MODEL), new_spec(["threat"], FIRST_RELEASE.model_dump())
    next(fastest_first(build_network(first), first, "openvino", scratch)).save(scratch)
    yield "Release 0.1.0", load_detector(scratch).detect
    yield "Ours", load_detector(MODEL).detect
    replace(spec, scale=COARSER * spec.scale).save(shutil.copytree(MODEL, scratch / "coarser"))
    yield f"Ours, at {COARSER:.0%} of its scale", load_detector(scratch / "coarser").detect
    request = openvino.Core().compile_model(yolo, "CPU").create_infer_request()
    yield "YOLO26n", lambda rgb: request.infer([cv2.dnn.blobFromImage(rgb, 1 / 255, (YOLO_PX, YOLO_PX))])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("yolo", type=lambda name: Path(name).resolve())
    arguments = parser.parse_args()
    os.chdir(arguments.workspace)
    val, first = stage_manifest("split", load_params()).of_split("val"), None
    scans = [read_image(val.root / path) for path in val.scans.path]
    with tempfile.TemporaryDirectory() as scratch:
        for name, detect in detectors(arguments.yolo, Path(scratch)):
            for _ in range(2):
                started = time.monotonic()
                for scan in scans:
                    detect(scan)
            rate = len(scans) / (time.monotonic() - started)
            first = first or rate
            print(f"{name}: {rate:.1f} scans a second, {rate / first:.2f} times the first", flush=True)


if __name__ == "__main__":
    main()
