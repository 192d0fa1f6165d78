"""Loads Holdshort into mitmdump or mitmweb: mitmdump -s "$(holdshort addon)"

This file may be copied. mitmproxy must run in the Python environment that has Holdshort.
"""

from holdshort_addons.addon import install

install()
