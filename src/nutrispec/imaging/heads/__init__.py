"""Methods `auto` and `encoder` for images: small heads on a frozen encoder."""
