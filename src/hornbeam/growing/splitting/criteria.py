from hornbeam.model.criteria import side_costs  # noqa: F401
