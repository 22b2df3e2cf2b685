import io
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from hypothesis import given, settings
from matplotlib import pyplot
from matplotlib.image import imread

from hornbeam import export_graphviz, export_png, export_svg, plot_tree, save_picture
from hornbeam.data.schema import Column, Kind
from hornbeam.errors import HornbeamError, HornbeamWarning
from hornbeam.views.pictures import fonts
from tests.random_trees import AWKWARD_TEXT, build_model, chain, leaf, models, split

matplotlib.use("agg")
SVG = "{http://www.w3.org/2000/svg}"
DEJAVU = f"{matplotlib.get_data_path()}/fonts/ttf/DejaVuSans.ttf"
needs_graphviz = pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")
needs_chinese = pytest.mark.skipif(bool(fonts.cover(["树"]).lacking), reason="no Chinese font is installed")


def named(name):
    column = Column(name, Kind.CATEGORY, (name, "z"))
    return build_model(
        split(0, {0: 0, 1: 1}, leaf(3, 0, 0), leaf(0, 2, 1)), columns=[column], classes=[name, "z", "zz"]
    )


def through_graphviz(dot):
    done = subprocess.run(["dot", "-Tsvg"], input=dot.encode(), capture_output=True, check=True)
    assert not done.stderr
    return ElementTree.fromstring(done.stdout)


def pixels(png):
    return imread(io.BytesIO(png))


@pytest.fixture(autouse=True)
def _no_open_figures():
    yield
    pyplot.close("all")


@needs_graphviz
@pytest.mark.parametrize("name", [*AWKWARD_TEXT[:9], "&amp;", "\\G\\E\\L\\T\\H", "a]]>b", "<b>"])
def test_graphviz_draws_names_literally(name):
    texts = [text.text for text in through_graphviz(export_graphviz(named(name))).iter(f"{SVG}text")]
    assert texts.count(name) == 4  # the question, the answer, the leaf and the legend


@needs_graphviz
@settings(max_examples=25)
@given(models())
def test_graphviz_draws_every_node(model):
    drawing = through_graphviz(export_graphviz(model, leaves_parallel=True, rotate=True, special_characters=False))
    assert sum(group.get("class") == "node" for group in drawing.iter(f"{SVG}g")) == model.trees[0].n_nodes


def test_dot_is_whole_and_goes_to_a_path_or_a_stream(tmp_path):
    model, stream = build_model(chain(1500)), io.StringIO()
    dot = export_graphviz(model, tmp_path / "tree.dot")
    export_graphviz(model, out_file=stream)
    assert dot.count(" -> ") == 3000
    assert dot == stream.getvalue() == (tmp_path / "tree.dot").read_text(encoding="utf-8")


def test_a_png_has_the_size_of_the_svg_times_its_scale():
    root = ElementTree.fromstring(export_svg(named("a")))
    assert pixels(export_png(named("a"), scale=3)).shape[:2] == (
        3 * int(root.get("height")),
        3 * int(root.get("width")),
    )


@pytest.mark.parametrize("pair", ["bd", pytest.param("树高", marks=needs_chinese)])
def test_a_png_draws_letters_and_not_boxes(pair):
    one, other = (pixels(export_png(named(letter))) for letter in pair)
    assert one.shape == other.shape
    assert not np.array_equal(one, other)


def test_text_that_no_font_covers_names_the_font_to_install(monkeypatch, tmp_path):
    monkeypatch.setattr(fonts, "installed_fonts", list)
    with pytest.raises(HornbeamError, match="fonts-dejavu-core"):
        export_png(named("a"))
    with pytest.raises(HornbeamError, match=r"'树'.*fonts-noto-cjk"):
        save_picture(named("树"), tmp_path / "tree.png", font=DEJAVU)
    assert not list(tmp_path.iterdir())
    with pytest.warns(HornbeamWarning, match="fonts-noto-cjk"):
        plot_tree(named("树"), font=DEJAVU)


def test_bad_requests_for_files_are_refused(tmp_path):
    with pytest.raises(HornbeamError, match="Cannot read"):
        export_png(named("a"), font=__file__)
    with pytest.raises(HornbeamError, match="pixels, and the limit"):
        export_png(build_model(chain(1500)), max_leaves=None)
    with pytest.raises(HornbeamError, match=r"must end in \.svg"):
        save_picture(named("a"), tmp_path / "tree.jpg")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["$a$ and $\\nothing$", pytest.param("树高", marks=needs_chinese)])
def test_matplotlib_draws_names_literally(name):
    texts = plot_tree(named(name))
    pyplot.gcf().canvas.draw()
    assert [text.get_text() for text in texts].count(name) == 4


def test_small_axes_fold_the_tree_and_do_not_shrink_its_text():
    counts = []
    for size in ((5, 4), (30, 24)):
        texts = plot_tree(build_model(chain(60)), ax=pyplot.figure(figsize=size).add_subplot())
        assert min(text.get_fontsize() for text in texts if text.get_text().startswith("≤")) > 6.9
        counts.append(len(texts))
    assert counts[0] < counts[1]


def test_text_follows_the_size_of_the_figure():
    text = plot_tree(named("a"), fontsize=13)[0]
    figure = pyplot.gcf()
    assert text.get_fontsize() == pytest.approx(15)
    figure.set_size_inches(figure.get_size_inches() * 2)
    figure.canvas.draw()
    assert text.get_fontsize() == pytest.approx(30)


def test_without_matplotlib_the_install_command_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(HornbeamError, match=r'pip install "\.\[plot\]"'):
        plot_tree(named("a"))
