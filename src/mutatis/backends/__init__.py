"""Ways to call a model, each behind `mutatis.protocols.Backend`."""
