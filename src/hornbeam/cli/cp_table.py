"""rpart's table of size against cross-validated error, which fit prints when cp is set."""

from dataclasses import replace

from hornbeam.cli.console import notice
from hornbeam.cli.model_text import pruning_text
from hornbeam.cli.parting import why_unparted
from hornbeam.cli.training_data import TrainingData
from hornbeam.errors import InputError
from hornbeam.learners.settings import Settings
from hornbeam.learners.single import TreeSettings
from hornbeam.model.model import Model


def with_cross_validated_cp(model: Model, settings: Settings, data: TrainingData) -> Model:
    """The same tree. If `cp` alone sized it, its table gains the errors that `prune=cv` would have gone by."""
    if not isinstance(settings, TreeSettings) or settings.cp is None or settings.prune is not None:
        return model
    try:
        tried = replace(settings, prune="cv").fit(data.training, data.training.all_rows(), settings.threads)
    except InputError as error:
        notice(f"The cp table has no held-out loss. {why_unparted(data, error)}")
        return model
    table = tried.findings.pruning or model.findings.pruning
    assert table is not None
    chosen = [leaves == table["leaves"][-1] for leaves in table["leaves"]]
    return replace(model, findings=replace(model.findings, pruning=table | {"chosen": chosen}))


def cp_text(model: Model) -> str | None:
    if model.settings.get("cp") is None or not (table := pruning_text(model)):
        return None
    lines = ["Size against loss, as a share of a single leaf's training loss:", table]
    if model.settings["prune"] is None and "held_out_loss" in (model.findings.pruning or ()):
        lines.append("Add --set prune=cv to cut at the least held-out loss, or prune=cv_1se for the one-SE rule.")
    return "\n".join(lines)
