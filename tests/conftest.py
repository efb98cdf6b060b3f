def pytest_addoption(parser):
    parser.addoption("--oracle-calls", type=int, default=80, help="drawn for each operator")
    parser.addoption("--oracle-seed", type=int, default=0, help="of the drawn calls")
