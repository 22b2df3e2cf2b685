"""The model that a page is about, with the names and colours that all its sections share."""

from typing import Any

from hornbeam.language import tr
from hornbeam.model.model import Model
from hornbeam.model.view import Node, TreeView
from hornbeam.runtime.terminal import printable
from hornbeam.views.figures import Figures
from hornbeam.views.pictures import colours
from hornbeam.views.pictures.lettering import bare, grouped
from hornbeam.views.wording import Wording


class Subject:
    def __init__(self, model: Model, tree: int, positive: Any) -> None:
        self.model = model
        self.view = TreeView(model, tree)
        self.tree_number = int(tree)
        self.is_forest = len(model.trees) > 1
        wording = Wording(model)
        self.figures = Figures(self.view, wording, positive=positive)
        self.event = self.figures.event
        self.positive = None if model.classes is None or self.event is None else model.classes[self.event]
        self.columns = [bare(name) for name in wording.columns]
        self.classes = [bare(name) for name in wording.classes]
        self.target = printable(model.target) if model.target else tr("the target")
        self.palette = colours.class_colours(self.figures.root.values, self.event) if model.classifies else {}

    def colour_of(self, position: int) -> str:
        return self.palette.get(position, colours.OTHER)

    def class_words(self, name: str) -> str:
        """A class as it stands in a sentence, where a bare "1" would read as a number."""
        return f"{self.target} = {name}" if self.model.target else tr("class {name}", name=name)

    def number(self, value: float) -> str:
        """A value of the target."""
        return grouped(self.figures.number(value))

    def answer(self, node: Node) -> str:
        return "; ".join(map(self.number, node.values)) if node.choice is None else self.classes[node.choice]
