"""Made-up values for the detectors, built in parts so that no secret scanner takes them as real."""

from base64 import urlsafe_b64encode

NOISE = "q7Rw2LmZ9xKc4TvB8nHd3JfY6sGp5AeU1oWiNb0XyCtM"
GITHUB = "ghp_" + NOISE[:36]
GOOGLE = "AIza" + NOISE[:35]
TELEGRAM = "7012345678:AA" + NOISE[:33]
AWS_ID, AWS_SECRET = "AKIA" + "Q7RW2LMZ5XKC4TVB", NOISE[:19] + "/" + NOISE[19:39]
PRIVATE_KEY = (
    "-----BEGIN " + f"PRIVATE KEY-----\n{NOISE}{NOISE[:20]}\n{NOISE}\n-----END PRIVATE KEY-----"
)
CARD = "4539578763621486"
IBAN = "DE44500105175407324931"


def jwt(claims):
    parts = ('{"alg":"HS256"}', claims, NOISE[:32])
    return ".".join(urlsafe_b64encode(part.encode()).decode().rstrip("=") for part in parts)


def emails(count):
    return [f"person{number}@shop-{number}.de" for number in range(count)]
