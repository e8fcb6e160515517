"""Usage: by_turns.py RUNS NEW OLD. Each program answers a line with the nanoseconds of one run."""

import statistics
import subprocess
import sys


def run(program: subprocess.Popen[str]) -> int:
    assert program.stdin and program.stdout
    print(file=program.stdin, flush=True)
    return int(program.stdout.readline())


def main() -> None:
    runs, *paths = sys.argv[1:]
    new, old = (subprocess.Popen(path, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) for path in paths)
    with new, old:
        pairs = [(run(new), run(old)) for _ in range(int(runs))]
    low, median, high = statistics.quantiles(ours / theirs for ours, theirs in pairs)
    ours, theirs = (statistics.median(times) / 1e6 for times in zip(*pairs))
    print(f"{median:.3f} ({ours:.1f} ms against {theirs:.1f}); the middle half is {low:.2f} to {high:.2f}")


if __name__ == "__main__":
    main()
