"""The benchmark: zhudag through each of its interfaces, beside the published TiSpell on the same device."""
