import pytest

from zhudag import Corrector


@pytest.fixture(scope="package")
def corrector():
    return Corrector("shipped")
