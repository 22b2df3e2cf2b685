"""The API reference, made from the docstrings: sphinx-build -W docs/api build/api"""

project = "hornbeam"
extensions = ["sphinx.ext.autodoc", "numpydoc"]
default_role = "literal"
html_show_copyright = False
html_theme_options = {"page_width": "1100px"}
autodoc_typehints = "none"
numpydoc_class_members_toctree = False
numpydoc_show_class_members = False

# The build fails for a public name that has no docstring (GL08), or whose docstring lacks a parameter (PR01).
numpydoc_validation_checks = {"GL08", "PR01"}
# A class's docstring describes its methods and attributes, and users do not construct results themselves.
numpydoc_validation_exclude = {r"\.[A-Z]\w+\.\w+$", r"(Evaluation|FitResult|Segments)$"}
# Docstrings that are inherited from scikit-learn point into its own manual.
suppress_warnings = ["ref.ref", "ref.term"]
