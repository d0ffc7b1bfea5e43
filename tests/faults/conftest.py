from mailrooms import mailroom, workers

__all__ = ["mailroom", "workers"]
