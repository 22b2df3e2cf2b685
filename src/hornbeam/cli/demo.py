"""hornbeam demo"""

from pathlib import Path

from hornbeam.cli.console import notice, say, working
from hornbeam.cli.options import Reading, Roles, Scoring


def demo() -> None:
    """Fit and score a tree on the Iris flowers. Needs no file."""
    from hornbeam.cli.model_text import tree_text
    from hornbeam.cli.scores import cross_validated
    from hornbeam.cli.settings import settings_for
    from hornbeam.cli.training_data import load_training

    say("Iris: 150 flowers of three species, measured in centimetres (R. A. Fisher, 1936).\n")
    with working():
        table = load_training(Path(__file__).with_name("iris.csv"), Reading(), Roles(), threads=1)
        settings = settings_for("cart", {}, table.training.classes)
        model = settings.fit(table.training, table.training.all_rows(), settings.threads)
        scores = cross_validated(model, settings, table, 5, Scoring())
    say(f"{tree_text(model, None)}\n\n{scores}\n")
    notice("Next, your own table: hornbeam fit data.csv --target COLUMN --out model.hornbeam")
