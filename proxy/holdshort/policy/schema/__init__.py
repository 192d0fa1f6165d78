"""What a policy file or a pack may say, as pydantic models. Start at `files`, then `rules`.

Most other modules hold one key. `document` reads YAML into the models, with a line number for each
problem, and `section` has their base class.
"""
