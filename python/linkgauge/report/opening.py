"""The top of the report: the answer in plain words, and the cut-off that a reader can move."""

from markupsafe import Markup

from linkgauge.assess.planning.forecasts import PlannedLinkage
from linkgauge.base.estimate import Estimate
from linkgauge.linkage.linkage import Linkage
from linkgauge.linkage.many import ManyLinkage
from linkgauge.report.charts import Charts, curve_scales, marker
from linkgauge.report.cutoffs import CutOff
from linkgauge.report.findings import Findings
from linkgauge.report.markup import count, data, interval, join, note, percent, tag


def answer(source: Linkage | PlannedLinkage) -> Markup:
    quality = source.quality
    sentences = [what_was_done(source)]
    if isinstance(source, Linkage) and not source.gauge.trusted:
        sentences.append("These data cannot support an estimate of quality, so do not rely on the figures.")
    elif quality.precision.estimate is not None and quality.recall.estimate is not None:
        are, find = ("would be", "would find") if isinstance(source, PlannedLinkage) else ("are", "find")
        sentences.append(
            f"An estimated {percent(quality.precision.estimate)} of the links {are} right, and they {find} "
            f"{percent(quality.recall.estimate)} of the true matches."
        )
    matches = quality.matches
    spread = "as assumed" if isinstance(source, PlannedLinkage) else interval(matches, counts=True)
    figures = tag(
        "dl",
        _figure("Links", count(quality.links), _linked_share(source)),
        _figure("Precision", percent(quality.precision.estimate), interval(quality.precision)),
        _figure("Recall", percent(quality.recall.estimate), interval(quality.recall)),
        _figure("True matches", count(matches.estimate), spread),
        class_="figures",
    )
    basis = (
        "The figures are simulated from the given rates, with fields that err independently."
        if isinstance(source, PlannedLinkage)
        else "The figures come from a statistical model of the records, "
        + (
            "not from pairs checked by hand."
            if source.decisions is None
            else "and from the pairs that were decided."
        )
    )
    meaning = note(
        "Precision is the share of links that are right. Recall is the share of true matches that are "
        f"linked. Ranges are 95% intervals. {basis}"
    )
    warnings = [tag("li", each.public) for each in quality.warnings]
    box = tag("aside", tag("h3", "Before you rely on this"), tag("ul", *warnings)) if warnings else ""
    return join([tag("p", " ".join(sentences), class_="answer"), figures, box, meaning])


def trade_off(findings: Findings) -> list[str]:
    cut_offs = findings.cut_offs
    if not cut_offs[-1].links:
        return []
    curve = Charts(findings).curve().svg
    if len(cut_offs) == 1:
        return [tag("p", "No other cut-off gives other links. The cross shows the 95% intervals."), curve]
    place = next(place for place, each in enumerate(cut_offs) if each.reported)
    scales = curve_scales(cut_offs)
    stops = [{"text": _readout(each), **marker(each, *scales)} for each in cut_offs]
    shown = {name: tag("span", words, data_show=name) for name, words in _readout(cut_offs[place]).items()}
    slider = tag(
        "input", type="range", id="cut-off", min=0, max=len(stops) - 1, value=place, autocomplete="off"
    )
    return [
        tag(
            "p",
            "A stricter cut-off makes fewer false links and misses more matches. The ring marks the reported "
            "links, and the band is the 95% interval of precision.",
        ),
        curve,
        tag("label", "Cut-off: ", shown["rule"], for_="cut-off"),
        tag("div", "Stricter", slider, "Looser", tag("button", "Reset", id="reset"), class_="slider"),
        tag(
            "dl",
            _figure("Links", shown["links"], ""),
            _figure("Precision", shown["precision"], shown["precision_interval"]),
            _figure("Recall", shown["recall"], shown["recall_interval"]),
            _figure("False links", shown["false"], shown["false_interval"]),
            class_="figures readout",
        ),
        data("stops", stops),
    ]


def _readout(cut_off: CutOff) -> dict[str, str]:
    precision = cut_off.precision
    ends = (precision.estimate, precision.high, precision.low)
    false = Estimate(*(None if share is None else cut_off.links * (1 - share) for share in ends))
    return {
        "rule": cut_off.rule + " (as reported)" * cut_off.reported,
        "links": count(cut_off.links),
        "precision": percent(precision.estimate),
        "precision_interval": interval(precision),
        "recall": percent(cut_off.recall.estimate),
        "recall_interval": interval(cut_off.recall),
        "false": count(false.estimate),
        "false_interval": interval(false, counts=True),
    }


def _figure(name: str, value: str, detail: str) -> Markup:
    return tag("div", tag("dt", name), tag("dd", value, class_="value"), tag("dd", detail))


def what_was_done(source: Linkage | PlannedLinkage) -> str:
    links = f"{source.quality.links:,} link{'s' * (source.quality.links != 1)}"
    if isinstance(source, PlannedLinkage):
        strategy = f", by the strategy “{next(iter(source.forecasts))}”" * (len(source.forecasts) > 1)
        return (
            f"Files of {source.rows[0]:,} and {source.rows[1]:,} records would give about {links}{strategy}."
        )
    sizes = " and ".join(f"{len(ids):,}" for ids in source.ids)
    files = f"among {sizes} records" if source.one_file else f"between files of {sizes} records"
    if len(source.inputs) == 2 and not source.one_file:
        first, second = (
            f"{x.name} ({len(y):,} records)" for x, y in zip(source.inputs, source.ids, strict=True)
        )
        files = f"between {first} and {second}"
    if source.settings["verb"] == "audit":
        return f"This audit judges {links} made elsewhere, {files}."
    if isinstance(source, ManyLinkage):
        units, sources = source.clusters["cluster"].n_unique(), len(source.names)
        return f"The {sizes} records of {sources} sources form {units:,} units, with {links} inside them."
    if source.one_file:
        units = source.clusters["cluster"].n_unique()
        return f"The {sizes} records form {units:,} clusters, with {links} between records of one cluster."
    return f"The linkage made {links} {files}."


def _linked_share(source: Linkage | PlannedLinkage) -> str:
    one_file = isinstance(source, Linkage) and source.one_file
    return f"{percent(source.quality.linked_share_a)} of {'records' if one_file else 'the first file'} linked"
