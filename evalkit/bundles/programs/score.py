"""Score one run, with the copy of evalkit that lies beside this file.

    score.py REFERENCE RUN OUTPUT

RUN is a file, or a folder with one run. OUTPUT gets scores.json. The libraries come from `wheels/`, if it is there.
"""

import os
import sys
import tempfile
import zipfile
from pathlib import Path


def main() -> int:
    here = Path(__file__).resolve().parent
    if not os.environ.get("EVALKIT_HOME"):
        os.environ["EVALKIT_HOME"] = tempfile.mkdtemp()
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    sys.path.insert(0, str(here))
    for wheel in sorted(here.glob("wheels/*.whl")):
        library = Path(os.environ["EVALKIT_HOME"], "libraries", wheel.stem)
        if not library.is_dir():
            with zipfile.ZipFile(wheel) as archive:
                archive.extractall(library)
        sys.path.insert(1, str(library))

    from evalkit.bundles.programs.worker import score_for_platform
    from evalkit.errors import EvalkitError

    reference, run, output = (Path(argument).resolve() for argument in sys.argv[1:])
    try:
        print(score_for_platform(reference, run, output))
    except EvalkitError as error:
        print(error, file=sys.stderr)
        return 1
    except Exception as error:  # participants read this log, and the error's own words might quote the gold
        cause = f": {error}" if isinstance(error, ImportError) else ""
        print(f"The scoring program failed ({type(error).__name__}{cause}); tell the organisers.", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
