"""Starting a module of ours as a child process."""

import os
import subprocess
import sys
from typing import Any


def start_module(module: str, *arguments: str, **options: Any) -> subprocess.Popen[bytes]:
    """Start a module in a child that imports as we do. Without -P, a scoring.py in its folder would win."""
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    return subprocess.Popen([sys.executable, "-P", "-m", module, *arguments], env=environment, **options)
