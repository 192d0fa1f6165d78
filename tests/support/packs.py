"""Git packs and pushes, made byte by byte so that they can be wrong in chosen ways."""

import hashlib
import zlib

COMMIT, TREE, BLOB, TAG, OFFSET_DELTA, ID_DELTA = 1, 2, 3, 4, 6, 7
EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"
TYPE = "application/x-git-receive-pack-request"


def varint(size):
    return bytes([size]) if size < 128 else bytes([size & 127 | 128]) + varint(size >> 7)


def entry(kind, content, *, base=b"", size=None, level=1):
    size = len(content) if size is None else size
    rest = varint(size >> 4) if size >> 4 else b""
    head = bytes([bool(rest) << 7 | kind << 4 | size & 15])
    return head + rest + base + zlib.compress(content, level)


def pack(*entries, count=None):
    count = len(entries) if count is None else count
    data = b"PACK\0\0\0\2" + count.to_bytes(4) + b"".join(entries)
    return data + hashlib.sha1(data).digest()


def id_of(name, content):
    return hashlib.sha1(b"%b %d\0%b" % (name.encode(), len(content), content)).hexdigest()


def commit(*parents, tree=EMPTY_TREE, more=""):
    who = "A <a@example.com> 1 +0000"
    listed = "".join(f"parent {each}\n" for each in parents)
    return f"tree {tree}\n{listed}author {who}\ncommitter {who}\n{more}\nWork\n".encode()


def appending(base_size, text):
    """A delta that copies a base of 1 to 255 bytes, and adds up to 127."""
    copy, add = bytes([0x90, base_size]), bytes([len(text)]) + text
    return varint(base_size) + varint(base_size + len(text)) + copy + add


def push(old, new, data, ref="refs/heads/main"):
    line = f"{old} {new} {ref}\0report-status".encode()
    return b"%04x%b0000%b" % (len(line) + 4, line, data)
