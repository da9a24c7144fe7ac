from zhudag import Corrector
from zhudag.bench.measure import command_seconds, worker_rate
from zhudag.bench.workloads import built_in


def test_the_commands_are_timed_and_leave_no_topic_behind(stream):
    settings = stream.cluster.settings
    workload = built_in(30_000)[1]
    assert worker_rate(settings, Corrector("shipped"), workload) > 0
    assert [name for name in stream.cluster.topic_names() if "bench-" in name] == []
    assert command_seconds(settings, workload.pages[:1]) > 0
