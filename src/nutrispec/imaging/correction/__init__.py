"""Correcting a rig's images: dark level, uneven light, and the register of its bands."""
