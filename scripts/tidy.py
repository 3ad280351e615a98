"""Runs clang-tidy over the given sources and headers, skipping what has been found clean before.

A clean result is remembered under a hash of the source, the project's headers that it includes, its flags,
the configuration and the tool's version. No absolute path of the checkout enters, so checkouts share results.
"""

import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CLEAN = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "mote" / "tidy"
TIDY = "clang-tidy-19"
INCLUDE = re.compile(rb'^\s*#\s*include\s*["<](.+?)[">]', re.MULTILINE)
# The flags that decide how a source is parsed; the others are the compiler's own business.
FLAG = re.compile(r"-[IDU].+|-std=.+|-fopenmp|-fno-(rtti|exceptions)|-m(arch=|avx|fma).*")


@dataclass(frozen=True)
class Unit:
    source: Path
    flags: tuple[str, ...]
    files: frozenset[Path]


@functools.cache
def includes(file: Path, folders: tuple[Path, ...]) -> list[Path]:
    names = (name.decode() for name in INCLUDE.findall(file.read_bytes()))
    found = (next((f / name for f in (file.parent, *folders) if (f / name).is_file()), None) for name in names)
    return [path.resolve() for path in found if path]


@functools.cache
def openmp_flags() -> list[str]:
    """Lets clang read GCC's omp.h, whose attribute `malloc` takes an argument that clang does not know."""
    folder = subprocess.check_output(["g++", "-print-file-name=include"], text=True).strip()
    return [f"-idirafter{folder}", "-D__malloc__(...)=__malloc__"]


def unit_of(entry: dict[str, str]) -> Unit:
    words = shlex.split(entry["command"])
    flags = [word for word in words if FLAG.fullmatch(word)]
    flags += [f"-isystem{words[i + 1]}" for i, word in enumerate(words) if word == "-isystem"]
    flags += openmp_flags() if "-fopenmp" in flags else []
    folders = tuple(Path(flag[2:]) for flag in flags if flag.startswith("-I"))
    source = Path(entry["file"]).resolve()
    files, waiting = {source}, [source]
    while waiting:
        new = {path for path in includes(waiting.pop(), folders) if path.is_relative_to(ROOT)} - files
        files |= new
        waiting += new
    return Unit(source, tuple(flags), frozenset(files))


def units_for(files: set[Path]) -> list[Unit]:
    """The given sources, and for each given header that they lack, the smallest source that includes it."""
    entries = json.loads((ROOT / "build" / "compile_commands.json").read_text())
    units = [unit_of(entry) for entry in entries if "nvcc" not in shlex.split(entry["command"])[0]]
    chosen = {unit.source: unit for unit in units if unit.source in files}
    for file in sorted(files):
        if file.suffix in (".cu", ".cuh") or any(file in unit.files for unit in chosen.values()):
            continue
        if users := [unit for unit in units if file in unit.files]:
            unit = min(users, key=lambda unit: len(unit.files))
            chosen[unit.source] = unit
        else:
            print(f"{file.relative_to(ROOT)}: not checked by clang-tidy, since this build does not compile it")
    return list(chosen.values())


def is_clean(unit: Unit, version: str) -> bool:
    digest = hashlib.sha256(f"{version} {unit.source} {unit.flags}".replace(str(ROOT), "").encode())
    configurations = (folder / ".clang-tidy" for folder in unit.source.parents if folder.is_relative_to(ROOT))
    for file in [*sorted(unit.files), *filter(Path.exists, configurations)]:
        digest.update(hashlib.sha256(file.read_bytes()).digest())
    stamp = CLEAN / digest.hexdigest()
    if stamp.exists():
        return True
    done = subprocess.run([TIDY, "--quiet", str(unit.source), "--", *unit.flags], capture_output=True, text=True)
    if done.returncode == 0:
        stamp.touch()
    else:
        print(re.sub(r"\S*/build/layers/\w+/", f"{ROOT}/", done.stdout or done.stderr), end="", flush=True)
    return done.returncode == 0


def main() -> int:
    CLEAN.mkdir(parents=True, exist_ok=True)
    version = subprocess.check_output([TIDY, "--version"], text=True).splitlines()[0]
    units = units_for({Path(name).resolve() for name in sys.argv[1:]})
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lambda unit: is_clean(unit, version), units))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
