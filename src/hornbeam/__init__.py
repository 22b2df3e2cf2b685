"""Exact, fast decision trees for real tables.

Names are imported on first use, so that the command line never pays for scikit-learn.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hornbeam import metrics as metrics
    from hornbeam.analysis.explaining.binning import bin_edges as bin_edges
    from hornbeam.analysis.explaining.impurity import entropy as entropy
    from hornbeam.analysis.explaining.impurity import gini as gini
    from hornbeam.analysis.explaining.permutation import permutation_importance as permutation_importance
    from hornbeam.analysis.explaining.shapley import shap_values as shap_values
    from hornbeam.distributed import evaluate as evaluate
    from hornbeam.distributed import on_cluster as on_cluster
    from hornbeam.errors import HornbeamError as HornbeamError
    from hornbeam.estimators.auto import AutoTreeClassifier as AutoTreeClassifier
    from hornbeam.estimators.auto import AutoTreeRegressor as AutoTreeRegressor
    from hornbeam.estimators.cart import DecisionTreeClassifier as DecisionTreeClassifier
    from hornbeam.estimators.cart import DecisionTreeRegressor as DecisionTreeRegressor
    from hornbeam.estimators.decision import with_cutoff as with_cutoff
    from hornbeam.estimators.editing import grow_node as grow_node
    from hornbeam.estimators.editing import prune_node as prune_node
    from hornbeam.estimators.editing import refresh as refresh
    from hornbeam.estimators.editing import split_node as split_node
    from hornbeam.estimators.extra_trees import ExtraTreeClassifier as ExtraTreeClassifier
    from hornbeam.estimators.extra_trees import ExtraTreeRegressor as ExtraTreeRegressor
    from hornbeam.estimators.extra_trees import ExtraTreesClassifier as ExtraTreesClassifier
    from hornbeam.estimators.extra_trees import ExtraTreesRegressor as ExtraTreesRegressor
    from hornbeam.estimators.fitting import fit as fit
    from hornbeam.estimators.forest import RandomForestClassifier as RandomForestClassifier
    from hornbeam.estimators.forest import RandomForestRegressor as RandomForestRegressor
    from hornbeam.estimators.multiway import C45Classifier as C45Classifier
    from hornbeam.estimators.multiway import ID3Classifier as ID3Classifier
    from hornbeam.estimators.saving import load as load
    from hornbeam.estimators.saving import save as save
    from hornbeam.estimators.search import TreeSearchCV as TreeSearchCV
    from hornbeam.estimators.sklearn_export import to_sklearn as to_sklearn
    from hornbeam.exports.onnx.export import export_onnx as export_onnx
    from hornbeam.exports.pmml.export import export_pmml as export_pmml
    from hornbeam.exports.python import export_python as export_python
    from hornbeam.exports.sql.query import export_sql as export_sql
    from hornbeam.metrics.lift import lift_table as lift_table
    from hornbeam.report.picture_files import export_graphviz as export_graphviz
    from hornbeam.report.picture_files import save_picture as save_picture
    from hornbeam.report.writing import write_report as write_report
    from hornbeam.tables.table_file import read_table as read_table
    from hornbeam.views.explanation import explain as explain
    from hornbeam.views.pictures.plot import plot_tree as plot_tree
    from hornbeam.views.pictures.png import export_png as export_png
    from hornbeam.views.pictures.svg import export_svg as export_svg
    from hornbeam.views.pruning_steps import pruning_steps as pruning_steps
    from hornbeam.views.rules import export_rules as export_rules
    from hornbeam.views.segments.table import segments as segments
    from hornbeam.views.split_table import split_table as split_table
    from hornbeam.views.text import export_text as export_text
    from hornbeam.workflow.compiling import compile_kernels as compile_kernels

_HOMES = {
    "HornbeamError": "errors",
    "fit": "estimators.fitting",
    "lift_table": "metrics.lift",
    "AutoTreeClassifier": "estimators.auto",
    "AutoTreeRegressor": "estimators.auto",
    "DecisionTreeClassifier": "estimators.cart",
    "DecisionTreeRegressor": "estimators.cart",
    "load": "estimators.saving",
    "save": "estimators.saving",
    "export_graphviz": "report.picture_files",
    "write_report": "report.writing",
    "save_picture": "report.picture_files",
    "plot_tree": "views.pictures.plot",
    "export_png": "views.pictures.png",
    "export_svg": "views.pictures.svg",
    "to_sklearn": "estimators.sklearn_export",
    "export_onnx": "exports.onnx.export",
    "export_python": "exports.python",
    "export_sql": "exports.sql.query",
    "export_rules": "views.rules",
    "read_table": "tables.table_file",
    "evaluate": "distributed",
    "on_cluster": "distributed",
    "export_text": "views.text",
    "ID3Classifier": "estimators.multiway",
    "C45Classifier": "estimators.multiway",
    "RandomForestClassifier": "estimators.forest",
    "RandomForestRegressor": "estimators.forest",
    "TreeSearchCV": "estimators.search",
    "segments": "views.segments.table",
    "with_cutoff": "estimators.decision",
    "explain": "views.explanation",
    "split_table": "views.split_table",
    "entropy": "analysis.explaining.impurity",
    "gini": "analysis.explaining.impurity",
    "bin_edges": "analysis.explaining.binning",
    "permutation_importance": "analysis.explaining.permutation",
    "shap_values": "analysis.explaining.shapley",
    "ExtraTreeClassifier": "estimators.extra_trees",
    "ExtraTreeRegressor": "estimators.extra_trees",
    "ExtraTreesClassifier": "estimators.extra_trees",
    "ExtraTreesRegressor": "estimators.extra_trees",
    "split_node": "estimators.editing",
    "prune_node": "estimators.editing",
    "grow_node": "estimators.editing",
    "refresh": "estimators.editing",
    "pruning_steps": "views.pruning_steps",
    "export_pmml": "exports.pmml.export",
    "compile_kernels": "workflow.compiling",
}

__all__ = ["metrics", *_HOMES]


def __getattr__(name: str) -> Any:
    if name == "metrics":
        return import_module("hornbeam.metrics")
    if name not in _HOMES:
        raise AttributeError(f"module 'hornbeam' has no attribute {name!r}")
    return getattr(import_module(f"hornbeam.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(__all__)
