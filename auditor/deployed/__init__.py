"""A model away from the rows it was fitted to: model.json, holdouts, and the measures of error and drift."""
