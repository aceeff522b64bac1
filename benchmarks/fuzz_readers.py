"""Fuzz the readers with atheris, which is not a dependency: `uv pip install atheris`.

    python -m benchmarks.fuzz_readers [-max_total_time=180] [other libFuzzer flags]

An input's first byte picks the file name. Anything but a reading or a refusal stops the run with its input.
"""

import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["scoring"]):
    from benchmarks.fuzz_targets import FUZZ_SAMPLES, read_anything

NAMES = list(FUZZ_SAMPLES)


def read_one(data: bytes) -> None:
    if data:
        read_anything(NAMES[data[0] % len(NAMES)], data[1:])


def main() -> None:
    with tempfile.TemporaryDirectory() as corpus:
        for number, sample in enumerate(FUZZ_SAMPLES.values()):
            Path(corpus, str(number)).write_bytes(bytes([number]) + sample)
        atheris.Setup([sys.argv[0], "-max_total_time=180", "-timeout=5", *sys.argv[1:], corpus], read_one)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
