from builders import detections_of, manifest_of

from bagsight.evaluation.suspects import find_suspects

HERE, THERE, PART = (0, 0, 100, 100), (500, 500, 600, 600), (0, 0, 30, 100)


def test_lost_boxes_wrong_classes_and_threats_in_benign_scans_come_first():
    gun, both = [("gun", *HERE)], [("gun", *HERE), ("knife", *HERE)]
    scans = {"right": gun, "lost": gun, "swapped": gun, "torn": gun, "part": gun, "stacked": both, "benign": []}
    found = [(path, "gun", 0.9, *HERE) for path in ("right", "lost", "part", "stacked")]
    found += [("lost", "knife", 0.8, *THERE), ("part", "gun", 0.8, *PART), ("stacked", "knife", 0.95, *HERE)]
    found += [("swapped", "knife", 0.9, *HERE), ("torn", "knife", 0.6, *HERE), ("torn", "gun", 0.5, *HERE)]
    found += [("benign", "gun", 0.7, *THERE), ("right", "cannot-clear:opaque", 1.0, *THERE)]
    suspects = find_suspects(manifest_of(scans), detections_of(found))
    assert [(row.path, row.reason.partition(":")[0], row.doubt) for row in suspects.itertuples()] == [
        ("swapped", "wrong class", 0.9),
        ("lost", "missing box", 0.8),
        ("benign", "threat in a benign scan", 0.7),
        ("part", "missing box", 0.4),
        ("torn", "wrong class", 0.1),
        ("right", "nothing looks wrong", 0),
        ("stacked", "nothing looks wrong", 0),
    ]
