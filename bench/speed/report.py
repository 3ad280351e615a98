"""A comparison as a Markdown table and as a plot."""

import math
import re
from html import escape
from pathlib import Path

from contenders import PEERS
from datasets import Json
from floors import floor_cycles

COLOURS = dict(zip(PEERS, ("#0072b2", "#d55e00", "#009e73"), strict=True))


def duration(seconds: float) -> str:
    return f"{seconds * 1e3:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def cell(timing: Json | None) -> str:
    if timing is None:
        return ""
    return timing["failure"].partition(":")[0] if "failure" in timing else duration(timing["seconds"])


def verdict(row: Json) -> str:
    return row["verdict"] if row["ratio"] is None else f"{row['ratio']:.1f}x"


def table(results: Json) -> str:
    peers = [peer for peer in PEERS if any(peer in row["peers"] for row in results["models"].values())]
    floors = results["gigahertz"] is not None
    heads = ["Model", "Particles", "Compile", "mote", *peers, "Lead", *(["Floor", "Distance"] if floors else [])]
    lines = [heads, ["---"] + ["---:"] * (len(heads) - 1)]
    for name, row in results["models"].items():
        mote = row["mote"]
        compiling = duration(mote["compile_seconds"]) if "compile_seconds" in mote else ""
        times = [cell(row["peers"].get(peer)) for peer in peers]
        lines.append([f"`{name}`", f"{row['particles']:,}", compiling, cell(mote), *times, verdict(row)])
        if floors:
            floor = floor_cycles(name) * row["particles"] / (results["gigahertz"] * 1e9 * results["threads"])
            lines[-1] += [duration(floor), f"{mote['seconds'] / floor:.1f}x" if "seconds" in mote else ""]
    rows = "\n".join(f"| {' | '.join(line)} |" for line in lines)
    return f"    {results['command']}\n\n{results['setting']}.\n\n{rows}\n"


def plot(results: Json) -> str:
    """A dot for each peer's time over mote's, on a logarithmic axis."""
    rows = {
        name: {
            peer: timing["seconds"] / row["mote"]["seconds"]
            for peer, timing in row["peers"].items()
            if "seconds" in timing and row["ratio"] is not None
        }
        for name, row in results["models"].items()
    }
    powers = [0.0, 2.0] + [math.log2(ratio) for ratios in rows.values() for ratio in ratios.values()]
    low, high = math.floor(min(powers)), math.ceil(max(powers))
    left, right, top, pitch = 120, 620, 40, 20
    bottom = top + pitch * len(rows)

    def across(ratio: float) -> str:
        return f"{left + (right - left) * (math.log2(ratio) - low) / (high - low):.0f}"

    def text(x: object, y: int, words: str, anchor: str = "middle") -> str:
        return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{escape(words)}</text>'

    def dot(x: object, y: int, peer: str) -> str:
        return f'<circle cx="{x}" cy="{y}" r="4" fill="{COLOURS[peer]}"/>'

    parts = ['<rect width="100%" height="100%" fill="white"/>']
    for power in range(low, high + 1):
        x, colour = across(2**power), "#ddd" if power else "black"
        parts += [f'<path d="M{x} {top}V{bottom}" stroke="{colour}"/>', text(x, bottom + 16, f"{2**power:g}x")]
    for place, (name, ratios) in enumerate(rows.items()):
        y = top + pitch * place + pitch // 2
        parts += [text(left - 12, y + 4, name, "end"), *(dot(across(r), y, peer) for peer, r in ratios.items())]
    for place, peer in enumerate(peer for peer in PEERS if any(peer in ratios for ratios in rows.values())):
        parts += [dot(left + 80 * place, 20, peer), text(left + 80 * place + 10, 24, peer, "start")]
    parts.append(
        text((left + right) // 2, bottom + 36, "A peer's time over mote's. Right of the black line, mote wins.")
    )
    size = f'width="{right + 30}" height="{bottom + 48}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">'
    return "\n".join([head, *parts, "</svg>\n"])


def publish(results: Json, page: Path) -> None:
    """Rewrites the part of the page between `<!-- DEVICE -->` and `<!-- end -->`, and the plot beside it."""
    device = results["device"]
    picture = page.with_name(f"{page.stem}-{device}.svg")
    picture.write_text(plot(results))
    part = f"<!-- {device} -->\n\n{table(results)}\n![Each peer's time over mote's]({picture.name})\n\n<!-- end -->"
    page.write_text(re.sub(f"<!-- {device} -->.*?<!-- end -->", lambda _: part, page.read_text(), flags=re.S))
