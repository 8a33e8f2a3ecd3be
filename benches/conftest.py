def pytest_addoption(parser):
    parser.addoption("--contest", action="append", help="a contest's full name; by default, all of them")
