"""The report as one HTML page."""

import os
from importlib.resources import files

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from hornbeam.model.model import Model
from hornbeam.report import findings
from hornbeam.report.explorer import Explorer
from hornbeam.report.form import form_of, is_too_large
from hornbeam.report.scores import scores_section
from hornbeam.runtime.atomic import atomic_write
from hornbeam.runtime.terminal import printable
from hornbeam.views.pictures.lettering import bare
from hornbeam.views.wording import Wording
from hornbeam.workflow.assessment.assessing import Assessment

_SCRIPTS = ("elements.js", "predict.js", "tree.js", "form.js", "curves.js")


def write_page(
    model: Model,
    path: str | os.PathLike[str],
    assessment: Assessment | None = None,
    *,
    title: str | None = None,
    tree: int = 0,
) -> None:
    """Without an assessment, the page shows only what the model itself holds."""
    assessment = (assessment or Assessment()).with_importance(model)
    table = assessment.training
    wording = Wording(model)
    explorer = Explorer(model, tree)
    is_single = len(model.trees) == 1
    measure = None
    if table is not None and is_single:
        measure = explorer.add_rivals(table)
        if model.classes is None:
            explorer.add_histograms(table)
    scores = None if assessment.scores is None else scores_section(assessment.scores)
    form = None if is_too_large(model) else form_of(model, wording, None if table is None else table.table.values)
    kind = "Decision tree" if is_single else "Random forest"
    assets = files("hornbeam.report") / "assets"
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    page = environment.from_string((assets / "page.html").read_text("utf-8")).render(
        title=printable(title or (f"{kind} for {model.target}" if model.target else kind)),
        facts=findings.facts(model),
        scores=scores,
        explorer=explorer,
        tree=tree,
        n_trees=len(model.trees),
        has_form=form is not None,
        pruning=findings.pruning(model),
        importances=findings.importances(model, [bare(name) for name in wording.columns], assessment.importance),
        rules=findings.rules(model) if is_single else None,
        data={
            "nodes": explorer.nodes,
            "bins": explorer.bins,
            "measure": measure,
            "table": assessment.training_name,
            "tree": int(tree),
            "form": form,
            "curves": [curve["counts"] for curve in (scores or {}).get("curves", [])],
        },
        style=Markup((assets / "page.css").read_text("utf-8")),
        script=Markup("\n".join((assets / name).read_text("utf-8") for name in _SCRIPTS)),
    )
    with atomic_write(path) as stream:
        stream.write(page.encode())
