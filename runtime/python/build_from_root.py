"""The build backend of the project's root, for `pip install ./runtime/python`."""

import os
from pathlib import Path

from scikit_build_core.build import *  # noqa: F403

os.chdir(Path(__file__).resolve().parents[2])
