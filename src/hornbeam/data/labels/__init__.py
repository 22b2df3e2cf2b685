"""A target as it comes, checked and turned into class codes or numbers."""

from hornbeam.data.labels.alignment import check_index
from hornbeam.data.labels.classes import encode_labels, label_positions, listed
from hornbeam.data.labels.task import FEW_WHOLE_NUMBERS, is_classification, why_not_classes
from hornbeam.data.labels.vectors import as_array, compact_labels, numeric_target, target_name

__all__ = [
    "FEW_WHOLE_NUMBERS",
    "as_array",
    "check_index",
    "compact_labels",
    "encode_labels",
    "is_classification",
    "label_positions",
    "listed",
    "numeric_target",
    "target_name",
    "why_not_classes",
]
