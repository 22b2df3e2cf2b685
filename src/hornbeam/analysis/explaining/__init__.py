"""Why a model answers as it does: paths, SHAP values, importance, and the splits that competed."""
