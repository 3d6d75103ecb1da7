"""What the command line prints of a result."""

from collections.abc import Callable
from typing import Any

from linkgauge.api.result import Result
from linkgauge.model.gauge import Estimate


def _percent(share: float | None) -> str:
    return "undefined" if share is None else f"{share:.1%}"


def _estimates(found: dict[str, Any]) -> str:
    names = [
        name for name in ("precision", "recall", "p_bar") if found.get(name, {}).get("estimate") is not None
    ]
    return ", ".join(f"{name} {Estimate(**found[name]).show()}" for name in names) or "no estimate"


# For each name in `spec.CHECKS`: its entry of quality.json in a line.
HEADLINES: dict[str, Callable[[dict[str, Any]], str]] = {
    "simulation": _estimates,
    "link_counts": _estimates,
    "closed_forms": lambda found: (
        f"precision {_percent(found['standard']['precision'])}, "
        f"or {_percent(found['frequency']['precision'])} with value frequencies"
    ),
    "independence": lambda found: (
        f"{len(found['dependent'])} of {found['tested']} pairs and triples of fields show dependence"
    ),
    "classical_em": lambda found: (
        f"{found['matches']:,.0f} matches among the blocked pairs"
        + ("" if found["converged"] else ", without converging")
    ),
}


def summary(result: Result) -> str:
    passes = result.passes.to_dicts() if "passes" in result.tables else []
    lines = [
        f"Pass {x['pass_number']}, {x['description']}: {x['links']:,} links, "
        f"precision {_percent(x['precision'])}"
        for x in passes
    ]
    checks = [f"Check {name}: {HEADLINES[name](found)}" for name, found in result.checks.items()]
    return "\n".join([repr(result), *lines, *checks])
