"""Jobs built on models: evaluation, selection, validation, transfer and more."""
