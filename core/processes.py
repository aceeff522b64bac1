"""Starting a module of ours as a child process."""

import os
import subprocess
import sys
from typing import Any


def start_module(module: str, *arguments: str, **options: Any) -> subprocess.Popen[bytes]:
    """It imports as this process does. Without -P, a scoring.py in the working directory would win."""
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    return subprocess.Popen([sys.executable, "-P", "-m", module, *arguments], env=environment, **options)
