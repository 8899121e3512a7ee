"""Write each template's metadata.json from its command's parser. Run it after changing a command's options."""

import argparse
import json
from pathlib import Path
from typing import Any

from main import is_list, options

from monoseme.cli import COMMANDS

TEMPLATES = ("build", "audit", "stream")


def metadata(command: str) -> dict[str, Any]:
    live = {"streaming": True, "supportsAtLeastOnce": True, "supportsExactlyOnce": True}
    parameters = [_parameter(name, action) for name, action in options(command).items()]
    return {
        "name": f"monoseme {command}",
        "description": f"{COMMANDS[command].capitalize()}.",
        **(live if command == "stream" else {}),
        "parameters": sorted(parameters, key=lambda parameter: parameter["isOptional"]),
    }


def _parameter(name: str, action: argparse.Action) -> dict[str, Any]:
    meaning = (action.help or name) % vars(action) + ("; separate several with spaces" if is_list(action) else "")
    choices = ("true", "false") if action.nargs == 0 else action.choices
    return {
        "name": name,
        "label": name.replace("_", " ").capitalize(),
        "helpText": f"{meaning}.",
        "isOptional": not action.required,
        **({"regexes": [f"^({'|'.join(choices)})$"]} if choices else {}),
    }


if __name__ == "__main__":
    for template in TEMPLATES:
        path = Path(__file__).parent / template / "metadata.json"
        path.parent.mkdir(exist_ok=True)
        path.write_text(json.dumps(metadata(template), indent=2) + "\n")
