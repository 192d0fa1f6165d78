"""Vigilance as charts, down to their last shape and word.

The inbox and the report only copy these values into a page, so they cannot disagree. They share
one stylesheet too, admin/inbox/charts.css.
"""
