"""Stands in for GitHub's runner: takes action.yml through its steps, given inputs as NAME=VALUE arguments.

Each step's files are $RUNNER_TEMP/_runner_file_commands/ID.*, uploads land in $RUNNER_TEMP/artifacts, and the
action's outputs are printed.
"""
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import yaml

folder = Path(__file__).parents[2] / "packaging/github-action"
action = yaml.safe_load((folder / "action.yml").read_text())
temp = Path(os.environ["RUNNER_TEMP"])
values = {f"inputs.{name}": about.get("default", "") for name, about in action["inputs"].items()}
for argument in sys.argv[1:]:
    name, value = f"inputs.{argument}".split("=", 1)
    assert name in values, name
    values[name] = value


def expand(text):
    return re.sub(r"\$\{\{ (.*?) \}\}", lambda match: values[match[1]], text)


def run(step):
    assert "${{" not in step["run"], "an expression in a script would be read as code"
    files = {kind: temp / "_runner_file_commands" / f"{step['id']}.{kind.lower()}"
             for kind in ["OUTPUT", "ENV", "PATH", "STEP_SUMMARY"]}
    env = {**os.environ, "GITHUB_ACTIONS": "true", "GITHUB_ACTION_PATH": folder}
    env |= {name: expand(value) for name, value in step["env"].items()}
    for kind, file in files.items():
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()
        env[f"GITHUB_{kind}"] = file
    status = subprocess.call(["bash", "-ec", step["run"]], env=env, cwd=expand(step.get("working-directory", ".")))
    outputs = dict(line.split("=", 1) for line in files["OUTPUT"].read_text().splitlines())
    values.update({f"steps.{step['id']}.outputs.{name}": value for name, value in outputs.items()})
    values[f"toJSON(steps.{step['id']}.outputs)"] = json.dumps(outputs)
    return status


def upload(step):
    assert step["if"].startswith("always()")
    path, artifact = Path(expand(step["with"]["path"])), temp / "artifacts" / expand(step["with"]["name"])
    if path.exists():
        artifact.mkdir(parents=True)
        shutil.copy(path, artifact)


prepare_step, run_step, upload_step = action["runs"]["steps"]
status = run(prepare_step)
if status == 0:
    status = run(run_step)
    upload(upload_step)
    print(expand(action["outputs"]["values"]["value"]))
sys.exit(status)
