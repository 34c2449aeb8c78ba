"""Where the public data sets lie."""

import os
from pathlib import Path

DATA = Path(os.environ.get("NUTRISPEC_DATA", Path(__file__).resolve().parents[2] / "shared" / "data"))
