import pytest
from builders import detections_of, manifest_of

from bagsight.evaluation.gate import objections
from bagsight.evaluation.measures import measure

BOX, ELSEWHERE = (0, 0, 100, 100), (500, 500, 600, 600)
TEST = manifest_of({f"p{n}": [("gun", *BOX)] for n in range(100)} | {f"n{n}": [] for n in range(100)})


def model(detected, false_alarms, located=None):
    rows = [(f"p{n}", "gun", 0.9, *(BOX if n < (located or detected) else ELSEWHERE)) for n in range(detected)]
    rows += [(f"n{n}", "gun", 0.6, *BOX) for n in range(false_alarms)]
    return measure(TEST, detections_of(rows), ["gun"], 0.5)


@pytest.mark.parametrize(
    ("candidate", "champion", "objection"),
    [
        (model(91, 50), None, None),
        (model(95, 10), model(95, 10), None),
        (model(97, 12), model(95, 10), None),
        (model(0, 0), None, "wholly under the target"),
        (model(88, 5), None, "wholly under the target"),
        (model(100, 100), None, "over the limit of 50%"),
        (model(95, 10, located=60), model(95, 10), "mAP50"),
        (model(92, 10), model(100, 10, located=50), "wholly under the champion's"),
        (model(96, 40), model(95, 10), "wholly over the champion's"),
    ],
)
def test_a_candidate_must_pass_the_floors_and_be_no_worse_than_the_champion(candidate, champion, objection):
    found = objections(candidate, champion, target_tpr=0.94, max_fpr=0.5)
    assert [objection in each for each in found] == ([True] if objection else [])
