"""Band translators: UV and NIR images predicted from RGB."""
