"""What the admin API answers, as pydantic models. Start at `hold_views`."""
