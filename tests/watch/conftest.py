from tests.cli.conftest import toprope  # noqa: F401
