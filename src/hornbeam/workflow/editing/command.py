"""All that `hornbeam edit` does, but for writing the file: several edits of one model, and what they change."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from itertools import permutations

from hornbeam.analysis.cutoffs import CutoffRule, with_probability_cutoff
from hornbeam.analysis.editing.sites import check_editable, checked_node, rows_for
from hornbeam.analysis.event import with_event
from hornbeam.errors import SettingError
from hornbeam.language import tr
from hornbeam.learners.steering.forced_splits import read_split
from hornbeam.learners.training import Training
from hornbeam.model.history import Edit, Recipe
from hornbeam.model.model import Model
from hornbeam.runtime.terminal import printable
from hornbeam.tables.file_options import FileOptions
from hornbeam.tables.layout import Notify
from hornbeam.views.edits import Changes, changes_between, edit_line
from hornbeam.workflow.assessment.assessing import Assessment
from hornbeam.workflow.assessment.scores import event_label
from hornbeam.workflow.dataset.new_rows import labelled_table
from hornbeam.workflow.editing import edits
from hornbeam.workflow.editing.scores import Comparison, compared
from hornbeam.workflow.files import Source
from hornbeam.workflow.new_model.decision import missed_events_notice
from hornbeam.workflow.options import Scoring

_FORMS = {
    "--split": "NODE:COLUMN or NODE:COLUMN=VALUE, such as 3:age=25",
    "--grow": "NODE or NODE:LEAVES, such as 3 or 3:4",
}


@dataclass(frozen=True)
class EditOptions:
    """Every node number is one of the model that was given."""

    splits: Sequence[str] = ()  # NODE:COLUMN[=VALUE]
    prunes: Sequence[int] = ()
    grows: Sequence[str] = ()  # NODE[:LEAVES]
    refresh: bool = False
    cutoff: str | None = None
    positive: str | None = None
    test: Source | None = None
    target: str | None = None
    weight: str | None = None  # by default the column that the model was fitted with
    reading: FileOptions = field(default_factory=FileOptions)


@dataclass(frozen=True)
class Edited:
    before: Model
    model: Model
    edits: tuple[Edit, ...]  # those of this command
    scores: Comparison | None

    @cached_property
    def changes(self) -> Changes:
        return changes_between(self.before, self.model, [edit.node for edit in self.edits if edit.action != "refresh"])

    def __str__(self) -> str:
        parts = (
            "\n".join(printable(edit_line(edit)) for edit in self.edits),
            str(self.changes),
            str(self.scores or ""),
        )
        return "\n\n".join(filter(None, parts))

    def to_dict(self) -> dict[str, object]:
        return {
            "edits": list(map(asdict, self.edits)),
            "leaves": self.model.trees[0].n_leaves,
            "segments": self.changes.to_dict(),
            "scores": self.scores and self.scores.to_dict(),
        }


@dataclass(frozen=True)
class _Plan:
    splits: dict[int, str]
    prunes: list[int]
    grows: dict[int, int | None]


def edit_model(model: Model, data: Source | None, options: EditOptions, notify: Notify) -> Edited:
    """Refresh, split, prune and grow, in that order. What is wrong with the options is refused before any work."""
    check_editable(model)
    plan = _plan(model, options)
    learns = bool(plan.splits or plan.grows or options.refresh)
    if learns and data is None:
        raise SettingError("--split, --grow and --refresh need rows to learn from. Give the table after the model.")
    decided = _with_decision(model, options)
    weight = options.weight or (model.recipe or Recipe()).weight
    table, test = (
        None if source is None else labelled_table(source, options.reading, model, notify, options.target, weight)
        for source in (data, options.test)
    )
    training = rows_for(model, table.frame, table.truth, table.weights) if learns and table is not None else None
    edited = _carried_out(plan, decided, training, options.refresh, notify)
    made = edited.edits[len(model.edits) :]
    if made and edited.recipe is not None and edited.recipe.cutoff is not None:
        message = tr(
            "The cut-off is still the one that the rule {rule} chose before the edit. --cutoff sets another.",
            rule=edited.recipe.cutoff,
        )
        notify(message)
    scored = test or table
    scores = scored and compared(model, edited, scored, learns and test is None)
    if scores and (missed := missed_events_notice(edited, Assessment(scores.after))):
        notify(missed)
    return Edited(model, edited, made, scores)


def _plan(model: Model, options: EditOptions) -> _Plan:
    tree = model.trees[0]
    splits = [_node_and_rest(entry, "--split") for entry in options.splits]
    grows = [_node_and_rest(entry, "--grow") for entry in options.grows]
    if not (splits or grows or options.prunes or options.refresh or options.cutoff is not None):
        raise SettingError("There is nothing to do. Give --split, --prune, --grow, --refresh or --cutoff.")
    # To split a node and grow it too is to grow below the new test.
    split_nodes, grown_nodes = [node for node, _ in splits], [node for node, _ in grows]
    for node in set(split_nodes) & set(grown_nodes):
        grown_nodes.remove(node)
    nodes = [checked_node(tree, node) for node in (*split_nodes, *options.prunes, *grown_nodes)]
    for node, other in permutations(nodes, 2):
        if node == other:
            raise SettingError(f"Node {node} is edited twice. Give one edit for each node.")
        if any(ancestor == other for ancestor, _ in tree.path_to(node)):
            raise SettingError(f"Node {node} lies under node {other}, whose edit removes it. Edit in two steps.")
    for _, text in splits:
        read_split(model.schema, text)
    return _Plan(dict(splits), list(options.prunes), {node: int(leaves) if leaves else None for node, leaves in grows})


def _node_and_rest(entry: str, option: str) -> tuple[int, str]:
    node, _, rest = (part.strip() for part in entry.replace("：", ":", 1).partition(":"))
    has_rest = bool(rest) if option == "--split" else not rest or (rest.isdecimal() and int(rest) > 1)
    if not node.isdecimal() or not has_rest:
        raise SettingError(f"{option} takes {_FORMS[option]}; not {entry!r}.")
    return int(node), rest


def _with_decision(model: Model, options: EditOptions) -> Model:
    if options.positive is not None:
        model = with_event(model, event_label(model.classes, Scoring(options.positive)))
    if options.cutoff is None:
        return model
    rule = CutoffRule.parse(options.cutoff)
    if rule.kind != "probability":
        raise SettingError(f"edit takes the cut-off as a probability. For the rule {rule}, use fit --like MODEL.")
    return with_probability_cutoff(model, rule.amount)


def _carried_out(plan: _Plan, given: Model, training: Training | None, refresh: bool, notify: Notify) -> Model:
    """Nodes are numbered breadth first, so an edit renumbers only later ones. The last is therefore taken first."""
    model = given
    if training is not None and refresh:
        model = edits.refresh(model, training, notify)
    for node in sorted({*plan.splits, *plan.prunes, *plan.grows}, reverse=True):
        if training is None or node in plan.prunes:
            model = edits.prune_node(model, node, notify)
        elif node not in plan.splits:
            model = edits.grow_node(model, training, node, plan.grows[node], notify)
        else:
            model = edits.split_node(model, training, node, plan.splits[node], None, notify)
            if node in plan.grows:
                model = edits.grow_branches(model, training, node, plan.grows[node], notify)
    return model
