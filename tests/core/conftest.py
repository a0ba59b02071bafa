import pytest

from kmeans_core.base.progress import Cancelled, Progress


class _CancelAfter(Progress):
    def __init__(self, checks):
        self.left = checks

    def check(self):
        self.left -= 1
        if self.left < 0:
            raise Cancelled


@pytest.fixture
def cancel_after():
    return _CancelAfter
