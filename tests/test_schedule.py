import pytest

from elgraph.build.durations import graph_seconds, training_seconds
from elgraph.linker.settings import TrainingSettings
from elgraph.schedule import Schedule
from elgraph.training.stages import STAGES


class Clock:
    now = 0.0

    def __call__(self):
        return self.now


def started(stages, first):
    schedule = Schedule(clock := Clock())
    schedule.expect(stages)
    schedule.begin(first)
    return schedule, clock


def test_it_tells_the_stage_their_number_and_the_time_left_also_after_a_resume():
    stages = {"read": 3600, "count": 600, "load": 1200}
    assert started(stages, "read")[0].outlook() == "stage 1 of 3, about 1 h 30 min left"
    assert started(stages, "count")[0].outlook() == "stage 2 of 3, about 30 min left"
    assert (
        started({"read": 20, "count": 30}, "read")[0].outlook() == started(stages, "other")[0].outlook() == ""
    )


@pytest.mark.parametrize("slowness", [0.25, 1, 3])
def test_the_estimate_follows_a_machine_of_another_speed(slowness):
    schedule, clock = started({"read": 3600, "count": 600, "load": 1200}, "read")
    clock.now = 1800 * slowness
    assert schedule.seconds_left(clock.now, 0.5) == pytest.approx(3600 * slowness, rel=0.05)
    clock.now = 3600 * slowness
    schedule.begin("count")
    assert schedule.seconds_left() == pytest.approx(1800 * slowness, rel=0.05)


def test_a_stage_that_overruns_still_has_time_left():
    schedule, clock = started({"load": 600}, "load")
    clock.now = 6000
    assert schedule.seconds_left() > 60


def test_every_stage_of_a_build_has_a_duration():
    counts = {"entities": 10, "names": 10, "links": 10, "characters": 10}
    seconds = training_seconds(counts, TrainingSettings())
    assert list(seconds) == [name for name, _ in STAGES]
    assert min(*seconds.values(), *graph_seconds(counts, on_local_server=False).values()) > 0
