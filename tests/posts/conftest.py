import json

import pytest

from monoseme.cli import main
from support.streams import write_lexicon


@pytest.fixture
def command(tmp_path):
    return ["tag", "--lexicon", str(write_lexicon(tmp_path))]


@pytest.fixture
def tag(command, capfd):
    """Run `monoseme tag`, and give its records. `tag.log` is what it said."""

    def run(*args, status=0):
        found = main([*command, *map(str, args)])
        output, run.log = capfd.readouterr()
        assert found == status, run.log
        return [json.loads(line) for line in output.split("\n")[:-1]]

    return run
