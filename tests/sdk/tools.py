"""How the SDK's tests run commands."""

import os
import subprocess

from tools.binding.sdk import BUILD

LIBRARIES = ["ascendcl", "nnopbase", "opapi", "acl_op_compiler"]


def attempt(*command, cwd=None, **variables):
    """Runs a command in an environment that knows nothing of any SDK."""
    env = {"PATH": os.defpath + ":/usr/local/bin", "HOME": str(BUILD / "home"), **variables}
    return subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, check=False)


def run(*command, **options):
    """The output of a command that must succeed."""
    done = attempt(*command, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
