"""The path of one request: judge, hold, release. It knows no protocol and no proxy library."""
