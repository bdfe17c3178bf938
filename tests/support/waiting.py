import time

PATIENCE_S = 40  # the machine may be busy; the benchmarks hold the real deadlines


def wait_for(condition, what, timeout_s=PATIENCE_S):
    """The first true value of `condition()`."""
    deadline_s = time.monotonic() + timeout_s
    while not (value := condition()):
        assert time.monotonic() < deadline_s, f"timed out waiting for {what}"
        time.sleep(0.02)
    return value
