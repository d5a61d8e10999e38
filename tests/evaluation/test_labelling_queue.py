import pandas as pd
from builders import detections_of

from bagsight.evaluation.labelling_queue import labelling_queue

BOX = (0, 0, 100, 100)


def test_doubt_comes_first_each_bag_once_and_a_labelled_bag_last():
    bags = {"sure": "a", "unsure": "b", "rescan": "b", "empty": "c", "odd": "d", "known": "e", "blank": "f"}
    found = {"sure": 0.98, "unsure": 0.5, "rescan": 0.8, "known": 0.5, "blank": 0.5}
    rows = [(path, "gun", score, *BOX) for path, score in found.items()]
    rows += [("odd", "cannot-clear:unfamiliar", 1.0, *BOX), ("blank", "cannot-clear:blank", 1.0, *BOX)]
    queue = labelling_queue(pd.DataFrame(bags.items(), columns=["path", "group"]), detections_of(rows), {"e"})
    assert queue.path.tolist() == ["odd", "unsure", "sure", "blank", "empty", "known"]
    assert queue.reason.iloc[1] == "the model is unsure of a detection: gun, 0.50"
