import pytest
from hypothesis import HealthCheck, settings
from reels import dirty_clip, write_dpx_reel

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--kills", type=int, default=3, help="how many runs to kill at random moments")
    parser.addoption("--mutations", type=int, default=1000, help="how many damaged DPX headers to try")


@pytest.fixture
def reel(tmp_path):
    """A folder of six 10-bit DPX frames from 86400, each with one speck."""
    return write_dpx_reel(tmp_path / "scan", dirty_clip(6))
