import argparse
import platform
from importlib import import_module

from gw_app.common.threads import CORES

PARTS = [
    "windows",
    "boxes",
    "page",
    "start",
    "blocks",
    "python",
    "tabs",
    "commands",
    "populations",
    "structure",
    "holes",
    "sections",
    "files",
    "server",
    "memory",
    "needs",
    "kills",
]


def main() -> None:
    parser = argparse.ArgumentParser(prog="make benchmark", description="Prints Markdown tables.")
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parts = parser.parse_args().parts or PARTS
    print(f"{platform.machine()}, {CORES} cores, Python {platform.python_version()}")
    for part in parts:
        print(f"\n## {part}\n", flush=True)
        import_module(f"benchmarks.{part}").run()


if __name__ == "__main__":
    main()
