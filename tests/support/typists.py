"""What a person might type into a field, rich in the letters that are also commands."""

WORDS = "ok ja kay jam name nag kafka ticket and match refund Kill grant fix undo quite c?".split()


def prose(chance, pieces):
    """Some runs of words. Each may begin with any letter, as after a pause or a line break."""
    for _ in range(pieces):
        words = chance.choices(WORDS, k=chance.randint(1, 2))
        yield chance.choice(["", "", " ", ", "]) + " ".join(words)
