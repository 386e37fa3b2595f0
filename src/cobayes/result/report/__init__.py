"""`report.html`: one page that opens offline, made from a result's tables alone.

`page` lists the sections. For each, a function turns the tables into a bounded amount of plain
data, and a template turns that into markup, escaping every value.
"""

from cobayes.result.report.page import render

__all__ = ["render"]
